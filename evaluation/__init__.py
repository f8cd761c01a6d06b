"""Scores a model on labelled sets, beside the baselines that a user would otherwise pick."""
