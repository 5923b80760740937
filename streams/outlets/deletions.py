"""Finds the keys to delete while Redis is full, when the queues of dirty keys stand still.

The queues keep those keys too, and deliver them in the usual way once there is room.
"""

import math
import time
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from recsys_core.pipeline.state import State
from streams.outlets.keys import Keys, key
from streams.outlets.strays import scan_for_strays, strays_among

_AT_ONCE = 500
_REST_SECONDS, _REST_PER_SECOND_OF_WORK = 5, 50  # between two scans
_ITEM_KINDS, _READER_KINDS = ("item", "similar", "tagged", "also-read"), ("feed",)


class Deletions:
    """It hears of what goes during this run. A scan finds what went before, or came back with old data."""

    def __init__(self, state: State, redis: Any, families: Sequence[Keys]) -> None:
        self._state, self._redis, self._families = state, redis, families
        self._suspects: dict[tuple[tuple[str, ...], str], None] = {}  # the kinds of key, and an id
        self._cursor: int | None = None  # None between scans
        self._scanned_parts = frozenset[int]()
        self._scan_at = 0.0
        state.watchers.append(self)

    def reader_changed(self, id: str, latest: float) -> None:
        if latest == math.inf:
            self._suspects[_READER_KINDS, id] = None

    def item_moved(self, id: str) -> None:
        if not all(self._state.index.holds(id, context) for context in self._state.settings.contexts):
            self._suspects[_ITEM_KINDS, id] = None

    def counts_changed(self, rows: list[int]) -> None:
        pass

    def model_changed(self) -> None:
        pass

    def forget(self) -> None:
        """Call it under the state's lock, when everything has been delivered."""
        self._suspects.clear()

    def step(self, parts: frozenset[int], delete: Callable[[list[bytes]], None]) -> bool:
        """Return whether there is more to do at once."""
        state, start = self._state, time.monotonic()
        if parts - self._scanned_parts or (self._cursor is None and start > self._scan_at):
            self._cursor, self._scanned_parts, self._scan_at = 0, parts, start + _REST_SECONDS
        with state.reading():
            suspects = dict.fromkeys(islice(reversed(self._suspects), _AT_ONCE))
            for suspect in suspects:
                del self._suspects[suspect]
        keys = [
            key(state.settings.prefix, kind, context, id)
            for kinds, id in suspects
            for kind in kinds
            for context in state.settings.contexts
        ]
        try:
            cursor, strays = None, list[bytes]()
            if self._cursor is not None:
                cursor, strays = scan_for_strays(state, self._redis, self._families, parts, self._cursor)
                self._scan_at += _REST_PER_SECOND_OF_WORK * (time.monotonic() - start)
            delete([*strays_among(state, self._families, parts, keys), *strays])
        except BaseException:
            with state.reading():
                self._suspects |= suspects
            raise
        self._cursor = cursor
        return bool(self._suspects) or cursor is not None
