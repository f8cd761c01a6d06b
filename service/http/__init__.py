"""The HTTP server. Routes translate; `Backend` checks limits; `Batcher` shares the model out."""
