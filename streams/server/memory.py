"""Keeping a long-running process small, and free of long pauses."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


@contextmanager
def loading() -> Iterator[None]:
    """What is made meanwhile stays, so the collector need not walk it, now or later."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)  # an arena for each thread would keep the most that each ever needed
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        give_back_memory()


def give_back_memory() -> None:
    """glibc keeps what was freed, which after a load or a backlog is a quarter of the process."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
