"""Writing every key again and removing all others, in steps between which live changes go out."""

from collections.abc import Iterator, Sequence
from typing import Any

from recsys_core.pipeline.state import State
from streams.outlets.keys import Keys, Values

_SCANNED_AT_ONCE = 1_000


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
        prefix = self._state.settings.prefix
        cursor, found = self._redis.scan(self._cursor, f"{prefix}:*", _SCANNED_AT_ONCE)
        self._next_cursor, parts = cursor or None, self.parts & writable
        strays: Values = {}
        for keys in self._families:
            starts = tuple(f"{prefix}:{kind}:".encode() for kind in keys.kinds)
            with self._state.reading():
                strays |= {key: None for key in found if key.startswith(starts) and keys.is_stray(key, parts)}
        return strays

    def advance(self) -> None:
        self._cursor = self._next_cursor
