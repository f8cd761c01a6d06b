"""Text files to batches: sources, vocabulary, corpus, morphology, sampling, batches."""
