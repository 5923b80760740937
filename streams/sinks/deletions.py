"""The keys of items that have left a context and of erased readers. They go even while Redis is full."""

import time
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from streams.sinks.keys import Values, key
from streams.sinks.strays import Strays

_AT_ONCE = 500
_REST_SECONDS, _REST_PER_SECOND_OF_WORK = 5, 50  # between two scans
_ITEM_KINDS = ("item", "similar", "tagged", "also-read", "blend")


class Deletions:
    def __init__(self, strays: Strays, contexts: Sequence[str]) -> None:
        self._strays, self._contexts = strays, contexts
        self._suspects: dict[bytes, None] = {}
        self._taken: list[bytes] = []
        self._cursor: int | None = None  # None between scans
        self._scanned_partitions, self._scan_at = frozenset[int](), 0.0

    def items_gone(self, ids: Iterable[str], languages: Iterable[str]) -> None:
        self._suspect(_ITEM_KINDS, ids)
        self._suspect(["trending"], languages)

    def readers_gone(self, ids: Iterable[str]) -> None:
        self._suspect(["feed"], ids)

    def take(self, partitions: frozenset[int]) -> Values:
        self._taken = list(islice(reversed(self._suspects), _AT_ONCE))
        return dict.fromkeys(self._strays.among(self._taken, partitions))

    def delivered(self) -> None:
        while self._taken:
            del self._suspects[self._taken.pop()]

    def waiting(self) -> int:
        return len(self._suspects)

    def step_while_full(self, partitions: frozenset[int], delete: Callable[[list[bytes]], None]) -> bool:
        """No refill can run, so a scan finds what went before this run. Return whether there is more."""
        start, cursor, strays = time.monotonic(), None, list[bytes]()
        if partitions - self._scanned_partitions or (self._cursor is None and start > self._scan_at):
            self._cursor, self._scanned_partitions, self._scan_at = 0, partitions, start + _REST_SECONDS
        if self._cursor is not None:
            cursor, strays = self._strays.scan(self._cursor, partitions)
            self._scan_at += _REST_PER_SECOND_OF_WORK * (time.monotonic() - start)
        delete([*self.take(partitions), *strays])
        self.delivered()
        self._cursor = cursor
        return bool(self._suspects) or cursor is not None

    def _suspect(self, kinds: Sequence[str], ids: Iterable[str]) -> None:
        names = ((kind, context, id) for id in ids for kind in kinds for context in self._contexts)
        self._suspects |= dict.fromkeys(key(self._strays.prefix, name) for name in names)
