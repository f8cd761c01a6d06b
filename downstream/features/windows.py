"""Cuts very long texts into overlapping windows, so that a task's memory does not grow with them.

The network reads a margin on both sides of each window's core, and only what starts in the core is
kept. A text that fits one window is read whole.
"""

from collections.abc import Sequence
from dataclasses import dataclass

CORE_CHARACTERS = 5000
MARGIN_CHARACTERS = 500


@dataclass(frozen=True, slots=True)
class Window:
    row: int  # the index of its text
    offset: int  # where it starts in its text
    text: str
    core: range  # in the offsets of the whole text


def windows_of(texts: Sequence[str]) -> list[Window]:
    """In order. An empty text has none."""
    windows = []
    for row, text in enumerate(texts):
        for start in range(0, len(text), CORE_CHARACTERS):
            core = range(start, start + CORE_CHARACTERS)
            offset = max(start - MARGIN_CHARACTERS, 0)
            windows.append(Window(row, offset, text[offset : core.stop + MARGIN_CHARACTERS], core))
    return windows
