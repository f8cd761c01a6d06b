"""How good a task is, and what to do next. Classifiers, taggers and sense labellers share this."""
