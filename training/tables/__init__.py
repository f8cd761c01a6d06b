"""Tables that are learnt before the network, and stay frozen while it trains."""
