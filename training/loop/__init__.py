"""The training loop, with its losses, checkpoints, hardware and reports."""
