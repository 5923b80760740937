"""Writing every key again and removing all others, in steps between which live changes go out."""

from collections.abc import Iterator, Sequence
from typing import Any

from recsys_core.pipeline.state import State
from streams.outlets.keys import Keys, Values
from streams.outlets.strays import scan_for_strays


class Refill:
    def __init__(self, state: State, redis: Any, families: Sequence[Keys], parts: frozenset[int]) -> None:
        self._families, self.parts = families, parts
        self._state, self._redis = state, redis
        self._cursor: int | None = 0  # None when all of Redis has been seen
        self._next_cursor: int | None = 0
        self._outdating: Iterator[None] = (step for keys in families for step in keys.outdate_all(parts))
        self.done = False

    def step(self, writable: frozenset[int]) -> Values:
        """Return keys to delete. They come again until `advance` says that they are gone."""
        if self._cursor is None:
            self.done = next(self._outdating, True) is True
            return {}
        self._next_cursor, strays = scan_for_strays(
            self._state, self._redis, self._families, self.parts & writable, self._cursor
        )
        return dict.fromkeys(strays)

    def advance(self) -> None:
        self._cursor = self._next_cursor
