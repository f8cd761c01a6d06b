"""Each module turns one family of requests into calls on the `Backend`."""
