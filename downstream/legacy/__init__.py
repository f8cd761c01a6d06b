"""Opens what earlier releases pickled."""
