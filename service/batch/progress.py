"""The progress bar. It counts characters, since rows differ in length."""

import logging
import shutil
import time
from pathlib import Path

from tqdm import tqdm

from koelmo.service.batch.source import InputSummary

logger = logging.getLogger(__name__)

_BAR = "Embedding {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


class Progress:
    def __init__(self, summary: InputSummary, rows: int, cost: int, folder: Path) -> None:
        """`rows` and `cost` are what an earlier run did."""
        self._summary, self._folder = summary, folder
        self._rows = self._first_row = rows
        self._cost, self._bytes = 0, 0
        self._began = time.perf_counter()
        self._bar = tqdm(total=max(summary.cost, 1), initial=cost, bar_format=_BAR)

    def advance(self, rows: int, cost: int, written: int) -> None:
        is_first = not self._cost
        self._rows, self._cost, self._bytes = (
            self._rows + rows,
            self._cost + cost,
            self._bytes + written,
        )
        rate = (self._rows - self._first_row) / (time.perf_counter() - self._began)
        estimate = self._bytes / self._cost * self._summary.cost
        self._bar.set_postfix_str(
            f"{self._rows:,}/{self._summary.rows:,} rows, {rate:,.0f} rows/s, "
            f"about {in_bytes(estimate)} in all",
            refresh=False,
        )
        self._bar.update(cost)
        to_come = estimate * (1 - self._bar.n / self._summary.cost)
        if is_first and to_come > (free := shutil.disk_usage(self._folder).free):
            logger.warning(
                "About %s is still to be written, and the disk has %s free. "
                "--dtype float16 halves the output, and --pooling mean shrinks it far more.",
                in_bytes(to_come),
                in_bytes(free),
            )

    def close(self) -> None:
        self._bar.close()


def in_bytes(size: float) -> str:
    return str(tqdm.format_sizeof(size, "B"))
