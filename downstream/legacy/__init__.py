"""Opens what earlier releases pickled. Nothing else imports it."""
