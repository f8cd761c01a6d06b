class TrainingError(RuntimeError):
    """Training cannot start or continue. The message says why, and what to do."""
