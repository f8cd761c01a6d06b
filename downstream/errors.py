class TaskError(ValueError):
    """A task cannot be fitted, saved, loaded or scored with what it was given."""
