"""Labelled spans within a text, such as entities or parts of speech."""
