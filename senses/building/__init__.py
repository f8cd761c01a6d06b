"""Builds a sense table for a model: examples, projection, word classifiers, ranker."""
