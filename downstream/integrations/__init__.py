"""Vectors for the tokens of other Korean tools: Kiwi and spaCy."""
