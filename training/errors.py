class TrainingError(RuntimeError):
    """Training cannot start or go on. The message says why, and what to do."""
