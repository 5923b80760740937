"""How a kernel is compiled. numba's cache notices changes by file, so a kernel calls only those beside it."""

import logging
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Notice(event.Listener):
    """Someone at a terminal would take the silence for a hang."""

    _is_due = True

    def on_start(self, _: object) -> None:
        if self._is_due and sys.stderr.isatty():
            logging.getLogger(__name__).warning("Compiling seealso's inner loops. This is needed only once.")
        self._is_due = False

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Notice())  # type: ignore[no-untyped-call]


def compiled(function: _Function) -> _Function:
    return cast(_Function, njit(function, cache=True, nogil=True, error_model="numpy"))


def inlined(function: _Function) -> _Function:
    """For a small helper in a hot loop, where a call would count references to each of its arrays."""
    return cast(_Function, njit(function, inline="always"))


def compiled_in_any_order(function: _Function) -> _Function:
    """For sums that are exact in any order, or that only need to be close."""
    loose = {"reassoc", "contract", "arcp", "nsz"}
    return cast(_Function, njit(function, cache=True, nogil=True, error_model="numpy", fastmath=loose))
