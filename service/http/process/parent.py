"""Ends a child process when its parent ends, even after `kill -9`."""

import multiprocessing
import threading
from collections.abc import Callable


def when_parent_ends(action: Callable[[], object]) -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            action()

    threading.Thread(target=watch, name="koelmo-parent-watch", daemon=True).start()
