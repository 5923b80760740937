"""A queue that keeps news ahead of a backlog, and still lets no entry wait for ever."""

from collections import OrderedDict
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Turns(OrderedDict[K, V]):
    """An entry that is set again keeps its place."""

    _newest = False

    def next(self) -> K:
        """In turn the newest and the oldest."""
        self._newest = not self._newest
        return next(reversed(self) if self._newest else iter(self))
