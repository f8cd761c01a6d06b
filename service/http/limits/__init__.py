"""Keeps a request's cost bounded, in the order that it arrives: connection, body, tokens, queue."""
