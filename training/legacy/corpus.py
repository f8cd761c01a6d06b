"""A prepared corpus of format version 1, which has no checksums."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from koelmo.training.errors import DamagedFileError


def check_without_checksums(splits: Iterable[Path]) -> None:
    for split in splits:
        starts = np.fromfile(split / "starts.bin", np.int64)
        tokens = (split / "tokens.bin").stat().st_size / np.uint32().nbytes
        if starts[-1:].tolist() != [tokens] or (np.diff(starts) <= 0).any():
            raise DamagedFileError(split, "its sentences and its tokens do not agree")
