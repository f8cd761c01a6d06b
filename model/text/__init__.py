"""Text to tokens, and tokens back to the words or spans that a caller asked about."""
