"""Runs Python work that would stall the event loop: counting tokens, and writing large replies."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

# More threads would only compete with the event loop for the GIL.
_helpers = ThreadPoolExecutor(2, "koelmo-helper")


async def in_helper_thread(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(_helpers.submit(work))
