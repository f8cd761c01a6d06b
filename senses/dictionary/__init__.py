"""The inventory of senses: the bundled dictionary, and a user's own glossary."""
