"""The progress bar. It counts characters, since rows differ in length."""

import logging
import shutil
import time
from pathlib import Path

from tqdm import tqdm

from koelmo.formats.s3 import Location
from koelmo.service.batch.source import InputSummary
from koelmo.service.batch.work import Work

logger = logging.getLogger(__name__)

_BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


class Progress:
    def __init__(
        self, work: Work, summary: InputSummary, folder: Location | None, *, hidden: bool = False
    ) -> None:
        """`folder` is where to check for free space, if it is on a disk. None is for printing."""
        self._work, self._summary = work, summary
        self._folder = folder if isinstance(folder, Path) else None
        self._rows_before = summary.rows - sum(map(len, summary.blocks_left))
        self._rows = self._cost = self._bytes = 0  # in this run
        self._began = time.perf_counter()
        self._bar = tqdm(
            desc=work.activity,
            total=max(summary.cost, 1),
            initial=summary.cost_done,
            bar_format=_BAR,
            disable=hidden,
        )

    def advance(self, rows: int, cost: int, bytes_written: int) -> None:
        is_first = not self._cost
        self._rows += rows
        self._cost += cost
        self._bytes += bytes_written
        rate = self._rows / (time.perf_counter() - self._began)
        bytes_per_cost = self._bytes / self._cost
        self._bar.set_postfix_str(
            f"{self._rows_before + self._rows:,}/{self._summary.rows:,} rows, {rate:,.0f} rows/s, "
            f"about {_in_bytes(bytes_per_cost * self._summary.cost)} in all",
            refresh=False,
        )
        self._bar.update(cost)
        to_write = bytes_per_cost * (self._summary.cost - self._summary.cost_done - self._cost)
        if is_first and self._folder and to_write > (free := shutil.disk_usage(self._folder).free):
            logger.warning(
                "About %s is still to be written, and the disk has %s free.%s",
                _in_bytes(to_write),
                _in_bytes(free),
                self._work.advice_to_shrink_output,
            )

    def close(self) -> None:
        self._bar.close()


def _in_bytes(size: float) -> str:
    return str(tqdm.format_sizeof(size, "B"))
