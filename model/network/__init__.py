"""The network in torch, for training and fine-tuning. Serving never imports it."""
