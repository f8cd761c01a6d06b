"""The sense table: what one model's vectors say about each dictionary entry, and its use."""
