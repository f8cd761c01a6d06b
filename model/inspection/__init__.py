"""Looks inside a model: what it predicts next, and its LSTM gates."""
