"""Imports original ELMo weights, as bilm-tf wrote them."""
