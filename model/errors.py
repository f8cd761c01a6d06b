class ModelError(ValueError):
    """A model folder is missing, damaged, too new, or lacks a feature that was asked for."""


class DeviceError(RuntimeError):
    """The device that was asked for cannot run the model."""


class TaskError(ValueError):
    """A task cannot be fitted, saved, loaded or scored with what it was given."""
