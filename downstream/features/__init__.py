"""Texts as features: for scikit-learn, for torch, and for our own classifiers."""
