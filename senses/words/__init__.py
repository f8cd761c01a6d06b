"""Where the words of a text are. Tagging, find, compare and the labeller all ask here."""
