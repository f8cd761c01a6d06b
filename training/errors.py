from pathlib import Path


class TrainingError(RuntimeError):
    """Training cannot start or continue. The message says why, and what to do."""


class DamagedFileError(TrainingError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path} is damaged or cut off: {reason}.")
