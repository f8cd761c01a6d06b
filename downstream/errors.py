from koelmo.model.errors import ModelError


class TaskError(ValueError):
    """A task cannot be fitted, saved, loaded or scored with what it was given."""


class TaskModelError(TaskError, ModelError):
    """A saved task's own copy of the model cannot be opened."""
