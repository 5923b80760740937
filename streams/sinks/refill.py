"""Writing every key again and removing all others, in steps between which live changes go out."""

from collections.abc import Iterator, Sequence

from streams.sinks.keys import Family, Values
from streams.sinks.strays import Strays


class Refill:
    def __init__(self, strays: Strays, families: Sequence[Family], partitions: frozenset[int]) -> None:
        self._strays, self.partitions = strays, partitions
        self._cursor: int | None = 0  # None when all of Redis has been seen
        self._next_cursor: int | None = 0
        self._outdating: Iterator[None] = (step for keys in families for step in keys.outdate_all(partitions))
        self.done = False

    def step(self, writable: frozenset[int]) -> Values:
        """Return keys to delete. They come again until `advance` says that they are gone."""
        if self._cursor is None:
            self.done = next(self._outdating, True) is True
            return {}
        self._next_cursor, strays = self._strays.scan(self._cursor, self.partitions & writable)
        return dict.fromkeys(strays)

    def advance(self) -> None:
        self._cursor = self._next_cursor
