"""Users' own labels for the senses of one word, with any model and in any language."""
