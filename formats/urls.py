"""Refuses a URL where a path is expected, which would otherwise become a local folder `s3:`."""

import os
import re

from koelmo.formats.errors import FileError

# pathlib folds "s3://" to "s3:/". A scheme has two letters or more, unlike a Windows drive.
# fsspec chains schemes, as in "simplecache::s3://".
_URL = re.compile(r"([a-z][a-z0-9+.-]+:{1,2})+[/\\]", re.IGNORECASE)


def refuse_url(path: str | os.PathLike[str]) -> None:
    if scheme := _URL.match(os.fspath(path)):
        raise FileError(
            f"a URL ({scheme[0][:-1]}//...) was given, and koelmo takes none but s3:// for "
            "a batch job's input and output. Name a local path, or mount the storage as a folder."
        )
