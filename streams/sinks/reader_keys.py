"""The keys that come from what readers do: `feed`, `also-read`, `blend`, `trending` and `model`."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from recsys_core.content.catalogue import Catalogue
from recsys_core.models.versions import Versions
from recsys_core.queries.listing import Listed
from recsys_core.similarity.index import ContentIndex
from schemas.errors import ClosedStoreError
from streams.processors.feeds import MODEL, Feeds, Name, partition_of
from streams.sinks.keys import Value, Values, key, scored_list

_AT_ONCE = 500


class ReaderKeys:
    kinds: tuple[str, ...] = ("feed", "also-read", "blend", "trending")

    def __init__(self, catalogue: Callable[[], Catalogue], feeds: Feeds, versions: Versions) -> None:
        self.catalogue, self.feeds, self._versions = catalogue, feeds, versions
        self.prefix, self.contexts = catalogue().settings.prefix, list(catalogue().settings.contexts)
        self._taken = 0

    def is_stray(self, name: Name, partitions: frozenset[int]) -> bool:
        with suppress(ClosedStoreError):
            return partition_of(name) in partitions and self.value(name, ()) is None
        return False

    def outdate_all(self, partitions: frozenset[int]) -> Iterator[None]:
        self.feeds.rank_all(partitions)
        yield

    def expected(self, partitions: frozenset[int], expired_too: bool = False) -> Iterator[list[Name]]:
        names = self.feeds.all_names(partitions, expired_too)
        return iter(lambda: list(islice(names, _AT_ONCE)), [])

    def restore(self, missing: Sequence[Name]) -> int:
        # On a quiet site a feed expires in Redis while the feedback's clock stands still.
        lost, quiet_since = [], time.time() + time.monotonic() - self.feeds.feedback_moved_at
        for name in missing:
            with suppress(ClosedStoreError):
                value = None if self.feeds.awaits(name) else self.value(name, ())
                lost += [name] if value and (value.expires_at or math.inf) > quiet_since else []
        if lost:
            self.feeds.rank_again(lost, awaited=True)
        return len(lost)

    def take(self, partitions: frozenset[int]) -> Values:
        ranked = self.feeds.outbox.copy()
        self._taken = len(ranked)
        return self.values(ranked, partitions)

    def delivered(self) -> None:
        for _ in range(self._taken):
            self.feeds.outbox.popleft()
        self._taken = 0

    def waiting(self) -> int:
        return self.feeds.waiting()

    def values(
        self, lists: Iterable[tuple[Name, list[tuple[str, float]]]], partitions: frozenset[int]
    ) -> Values:
        values: Values = {}
        for name, entries in lists:
            with suppress(ClosedStoreError):
                if partition_of(name) in partitions:
                    values[key(self.prefix, name)] = self.value(name, entries)
        return values

    def value(self, name: Name, entries: Iterable[tuple[str, float]]) -> Value | None:
        """None for a key that should not exist. An item may have been hidden since the list was ranked."""
        (kind, context, id), catalogue, expires_at = name, self.catalogue(), None
        if name == MODEL:
            version = self._versions.describe(self._versions.number)
            return Value(version.model_dump_json().encode()) if version else None
        if kind == "feed":
            left = self.feeds.seconds_left(self.feeds.reader(id))
            is_wanted, expires_at = left > 0, time.time() + left
        else:
            is_wanted = (
                id in catalogue.languages if kind == "trending" else catalogue.index.has_list(id, context)
            )
        if not (is_wanted and context in self.contexts):
            return None
        return scored_list(listable(catalogue.index, name, list(entries)), expires_at)


def listable(index: ContentIndex, name: Name, entries: Listed) -> Listed:
    """Those that the list may still name. In a blend, pins are above the context's rules."""
    kind, context, source = name
    pins = index.traits[index.rows[source]].pinned if kind == "blend" and source in index.rows else ()
    rows, listed, members = index.rows, index.listed[context], index.members[context]
    return [
        (id, score) for id, score in entries if id in rows and (members if id in pins else listed)[rows[id]]
    ]
