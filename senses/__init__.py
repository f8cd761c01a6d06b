"""Text in, dictionary words out."""
