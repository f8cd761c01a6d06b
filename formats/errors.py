class FileError(ValueError):
    """A user's file cannot be read. The message names the file and the cause."""
