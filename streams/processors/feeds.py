"""Ranks the lists that come from what readers do: feeds, also-read, blend and trending.

It keeps nothing. These lists drift with every event, so all are made again at each start and from time to
time. Which are due is known only in memory, where it leaves no trace of an erased reader.
"""

import math
import time
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple, Protocol

from recsys_core.catalogue.partitions import (
    LEADING_PARTITION,
    PARTITIONS,
    partition_of_item,
    partition_of_reader,
)
from recsys_core.content.catalogue import Catalogue, CatalogueChanges
from recsys_core.counters.shared_readers import is_read_enough
from recsys_core.feeds.ranking import BATCH
from recsys_core.feeds.view import View
from recsys_core.queries.blend import readers_parts
from recsys_core.queries.feeds import feeds, trending
from recsys_core.queries.filtering import Selection
from recsys_core.queries.listing import Listed
from recsys_core.queries.similar import NO_FILTERS, read_together, stored_list
from recsys_core.readers.history import hash_of
from recsys_core.readers.store import Reader, ReaderStore
from recsys_core.text.terms import hashed
from schemas.errors import ClosedStoreError
from schemas.queries import Filters
from schemas.times import DAY, HOUR
from streams.processors.statistics import LiveStatistics

FEED_DAYS = 30  # how long a reader may stay away before their feed expires
_DRIFT_SECONDS, _REFRESH_SECONDS = 5, 600
_BLEND_DELAY = 4  # times as long, since a blend costs several times as much as the other lists that drift
# The longer a reader has been away, the fewer routine passes rank their feed: all, or one in 6 or 36.
_PASSES_BY_ABSENCE = ((2 * HOUR, 1), (2 * DAY, 6), (math.inf, 36))
_LIVE_SECONDS = 600
_MOST_DUE, _MOST_RANKED = 200_000, 500
_MANY_READERS, _CROWDED_SECONDS, _REST = 1_000, 3, 20

Name = tuple[str, str, str]  # the kind of key, its context, and its id
MODEL: Name = ("model", "", "")
_OF_AN_ITEM = ("also-read", "blend")


class Ranked(NamedTuple):
    name: Name
    entries: Listed


class HeldReaders(Protocol):
    @property
    def partitions(self) -> frozenset[int]: ...

    def store_of(self, partition: int) -> ReaderStore | None: ...


def partition_of(name: Name) -> int:
    kind, _, id = name
    if kind == "feed":
        return partition_of_reader(hash_of(id))
    return LEADING_PARTITION if kind in ("trending", "model") else partition_of_item(id)


class Feeds:
    name, seconds = "feeds", 1.0

    def __init__(
        self,
        catalogue: Callable[[], Catalogue],
        view: Callable[[], View],
        statistics: LiveStatistics,
        readers: HeldReaders,
    ) -> None:
        self._catalogue, self._view, self._statistics, self._readers = catalogue, view, statistics, readers
        self._contexts = list(catalogue().settings.contexts)
        self._inbox: deque[Callable[[], None]] = deque()  # from other threads
        self._counted: deque[list[int]] = deque()
        self.outbox: deque[Ranked] = deque()  # for the sink
        # Each queue gets its share of every step. Idle does not wait for the last, nor for a routine pass.
        self._live, self._backfill, self._drifted = (OrderedDict[Name, None]() for _ in range(3))
        self._pass: Iterator[Name] | None = None
        self._awaited_partitions = frozenset[int]()  # of the pass
        self._drifting: set[int] = set()  # the hashes of items
        self._drifting_blends: set[str] = set()
        self._drifted_at = self._blended_at = self._refreshed_at = time.monotonic()
        self._has_overflowed, self._passes, self._passes_due = False, 0, 0
        self._crowded_until = 0.0
        self._newest_feedback, self.feedback_moved_at = statistics.totals.newest_feedback, time.monotonic()

    # What other threads may call.

    def readers_changed(self, readers: list[Reader]) -> None:
        since = self._statistics.totals.newest_feedback - _LIVE_SECONDS
        for queue, is_live in ((self._backfill, False), (self._live, True)):
            ids = [reader.id for reader in readers if reader.pages and (reader.latest >= since) == is_live]
            self._inbox.append(partial(self._queue, queue, self._in_every_context("feed", ids)))
        if len(readers) > _MANY_READERS:
            self._crowded_until = time.monotonic() + _CROWDED_SECONDS

    def items_changed(self, changes: CatalogueChanges) -> None:
        if changes.moved:
            self._inbox.append(partial(self._follow_items, changes.moved))
        if changes.dirty or changes.routine:
            self._inbox.append(partial(self._follow_lists, changes))

    def counts_changed(self, items: list[int]) -> None:
        self._counted.append(items)

    def rank_again(self, names: Iterable[Name], awaited: bool) -> None:
        self._inbox.append(partial(self._queue, self._backfill if awaited else self._drifted, names))

    def rank_all(self, partitions: frozenset[int] | None = None) -> None:
        self._inbox.append(partial(self._begin_pass, partitions or self._readers.partitions))

    def waiting(self) -> int:
        return (
            len(self._inbox)
            + len(self._live)
            + len(self._backfill)
            + bool(self._awaited_partitions or self._has_overflowed)
            + len(self.outbox)
        )

    def awaits(self, name: Name) -> bool:
        (kind, context, id), catalogue = name, self._catalogue()
        return (
            name in self._live
            or name in self._backfill
            or bool(self._awaited_partitions)
            or (kind == "blend" and _waits_for_a_scan(catalogue, context, id))
        )

    def reader(self, id: str) -> Reader | None:
        """Raises ClosedStoreError if their partition has moved."""
        if not (store := self._readers.store_of(partition_of_reader(reader_hash := hash_of(id)))):
            raise ClosedStoreError
        return store.readers.get(reader_hash)

    def seconds_left(self, reader: Reader | None) -> float:
        """Until their feed expires."""
        return (
            FEED_DAYS * DAY - max(0, self._statistics.totals.newest_feedback - reader.latest) if reader else 0
        )

    def all_names(self, partitions: frozenset[int], expired_too: bool = False) -> Iterator[Name]:
        return self._names(partitions, lambda _, reader: expired_too or self.seconds_left(reader) > 0)

    def _names(self, partitions: frozenset[int], wanted: Callable[[bytes, Reader], bool]) -> Iterator[Name]:
        if LEADING_PARTITION in partitions:
            yield from [MODEL, *self._in_every_context("trending", self._catalogue().languages)]
        for store in {self._readers.store_of(partition) for partition in partitions}:
            with suppress(ClosedStoreError):
                for reader_hash, reader in store.readers.in_pages() if store else ():
                    if partition_of_reader(reader_hash) in partitions and wanted(reader_hash, reader):
                        yield from self._in_every_context("feed", [reader.id])
        for context in self._contexts:
            ids = self._catalogue().index.owners_in(context)
            own = (id for id in ids if partition_of_item(id) in partitions)
            yield from ((kind, context, id) for id in own for kind in _OF_AN_ITEM)

    # Its own thread.

    def is_due(self) -> bool:
        has_work = self._live or self._backfill or self._drifted or self._pass
        return bool(self._inbox or (has_work and len(self.outbox) < _MOST_RANKED))

    def step(self) -> bool:
        while self._inbox:
            self._inbox[0]()
            self._inbox.popleft()
        self._queue_by_the_clock()
        if not self.is_due():
            return False
        view, start = self._view(), time.monotonic()
        for names in map(self._take, (self._live, self._backfill, self._drifted)):
            self._rank(view, names)
        if self._pass and not self._continue_pass(view, self._pass):
            self._pass, self._awaited_partitions = None, frozenset()
        if start < self._crowded_until:  # counting comes first, and their feeds would be outdated at once
            time.sleep(min(1, _REST * (time.monotonic() - start)))
        return True

    def _take(self, queue: OrderedDict[Name, None]) -> list[Name]:
        """The newest and the oldest, so news is ahead of a backlog and nothing waits for ever."""
        return list(dict.fromkeys([*islice(reversed(queue), BATCH // 2), *islice(queue, BATCH // 2)]))

    def _continue_pass(self, view: View, names: Iterator[Name]) -> bool:
        self._rank(view, some := list(islice(names, BATCH)))
        return len(some) == BATCH

    def _rank(self, view: View, names: list[Name]) -> None:
        catalogue, readers = view.catalogue, defaultdict[str, list[Reader]](list)
        top_k = catalogue.settings.top_k
        for name in names:
            (kind, context, id), entries = name, []
            if partition_of(name) not in self._readers.partitions:
                continue
            with suppress(ClosedStoreError):
                if kind == "feed" and (reader := self.reader(id)) and self.seconds_left(reader) > 0:
                    readers[context].append(reader)
                    continue
                if kind == "trending":
                    entries = trending(view, Selection(Filters(language=id), context, top_k))
                elif kind == "also-read" and catalogue.index.has_list(id, context):
                    selection = Selection(NO_FILTERS, context, top_k)
                    entries = read_together(catalogue, view.audience, catalogue.index.rows[id], selection)
                elif kind == "blend" and catalogue.index.has_list(id, context):
                    parts = readers_parts(view.audience, view.panel, id, context)
                    blend = stored_list(catalogue, "similar", context, catalogue.index.rows[id], parts)
                    if blend is None:  # its list by content waits for a scan, which queues it again
                        continue
                    entries = blend
                self.outbox.append(Ranked(name, entries))
        for context, some in readers.items():
            for reader, (entries, _) in zip(
                some, feeds(view, some, Selection(NO_FILTERS, context, top_k)), strict=True
            ):
                self.outbox.append(Ranked(("feed", context, reader.id), entries))
        for name in names:
            for queue in (self._live, self._backfill, self._drifted):
                queue.pop(name, None)

    def _queue(self, queue: OrderedDict[Name, None], names: Iterable[Name]) -> None:
        queue.update(dict.fromkeys(names))
        self._passes_due = _PASSES_BY_ABSENCE[-1][1]
        while len(queue) > _MOST_DUE:  # a pass will find them, so memory does not grow with the readers
            self._has_overflowed |= queue is not self._drifted
            queue.popitem(last=False)

    def _follow_items(self, ids: set[str]) -> None:
        for kind in _OF_AN_ITEM:
            self._queue(self._live, self._in_every_context(kind, ids))
        for item in map(hashed, ids):
            found = self._statistics.store.cooccurrences.get(item)
            self._drifting.update([item, *(found.weights.hashes.tolist() if found else ())])

    def _follow_lists(self, changes: CatalogueChanges) -> None:
        """A blend with readers costs more and drifts anyway, so its changes are gathered for a while."""
        index, at_once = self._catalogue().index, list(changes.routine)
        audience = self._statistics.popularity.audience(index)
        for key in changes.dirty:
            if (
                key.kind == "similar"
                and key.id in index.rows
                and is_read_enough(audience, index.rows[key.id])
            ):
                self._drifting_blends.add(key.id)
            else:
                at_once.append(key)
        if blends := [("blend", context, id) for kind, context, id in at_once if kind == "similar"]:
            self._queue(self._backfill, blends)

    def _begin_pass(self, partitions: frozenset[int]) -> None:
        self._awaited_partitions |= partitions
        self._pass = self.all_names(self._awaited_partitions)

    def _queue_by_the_clock(self) -> None:
        now, partitions = time.monotonic(), self._readers.partitions
        if self._newest_feedback != (newest := self._statistics.totals.newest_feedback):
            self._newest_feedback, self.feedback_moved_at = newest, now
        while self._counted:
            self._drifting.update(self._counted.popleft())
        if self._has_overflowed and not self._awaited_partitions:
            self._begin_pass(partitions)
            self._has_overflowed = False
        if self._passes_due and now > self._refreshed_at + _REFRESH_SECONDS and not self._pass:
            self._passes_due, self._passes, self._refreshed_at = self._passes_due - 1, self._passes + 1, now
            self._pass = self._names(partitions, self._is_due_in_this_pass)
        if self._drifting and now > self._drifted_at + _DRIFT_SECONDS:
            catalogue = self._catalogue()
            rows = catalogue.index.visible_rows(
                item for item in self._drifting if item % PARTITIONS in partitions
            )
            self._drifting_blends.update(ids := catalogue.index.ids[rows].tolist())
            self._queue(self._drifted, self._in_every_context("also-read", ids))
            self._queue(self._live, self._in_every_context("trending", catalogue.languages))
            self._drifting, self._drifted_at = set(), now
        if self._drifting_blends and now > self._blended_at + _BLEND_DELAY * _DRIFT_SECONDS:
            self._queue(self._drifted, self._in_every_context("blend", self._drifting_blends))
            self._drifting_blends, self._blended_at = set(), now

    def _is_due_in_this_pass(self, reader_hash: bytes, reader: Reader) -> bool:
        absence = (
            self._statistics.totals.newest_feedback
            - reader.latest
            + time.monotonic()
            - self.feedback_moved_at
        )
        every = next(every for limit, every in _PASSES_BY_ABSENCE if absence < limit)
        return self.seconds_left(reader) > 0 and (self._passes + reader_hash[-1]) % every == 0

    def _in_every_context(self, kind: str, ids: Iterable[str]) -> Iterator[Name]:
        return ((kind, context, id) for id in ids for context in self._contexts)


def _waits_for_a_scan(catalogue: Catalogue, context: str, id: str) -> bool:
    row = catalogue.index.rows.get(id)
    return row is not None and not catalogue.store.lists.get(("similar", context, row))
