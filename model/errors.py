from koelmo.model.public import public


@public("koelmo.model")
class ModelError(ValueError):
    """A model folder is missing, damaged, too new, or lacks a feature that was asked for."""


@public("koelmo.model")
class DeviceError(RuntimeError):
    """The device that was asked for cannot run the model."""


@public("koelmo.downstream")
class TaskError(ValueError):
    """A task cannot be fitted, saved, loaded or scored with what it was given."""
