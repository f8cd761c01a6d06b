"""Sense tables of format version 1, and taggers that were pickled with one. Frozen."""
