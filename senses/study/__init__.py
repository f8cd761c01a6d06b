"""What a learner takes from a text: a page to read, and a list of words to study."""
