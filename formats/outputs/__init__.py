"""Vectors to files, a chunk at a time, so that a killed job can go on from its last chunk."""
