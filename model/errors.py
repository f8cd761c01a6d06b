class ModelError(ValueError):
    """A model folder is missing, damaged, too new, or lacks what was asked of it."""


class DeviceError(RuntimeError):
    """The device that was asked for cannot run the model."""
