"""Kernels release the interpreter, so a second thread is a second core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_T = TypeVar("_T")

_SECOND_CORE = ThreadPoolExecutor(1, "scan")
_LEAST_PAIRS = 20_000  # less work than this is not worth handing over


def meanwhile(work: Callable[[], _T], pairs: int) -> Callable[[], _T]:
    """Start work on so many pairs of items. Whoever asks for its result does it, if it has not begun."""
    if pairs < _LEAST_PAIRS:
        return work
    future = _SECOND_CORE.submit(work)
    return lambda: work() if future.cancel() else future.result()
