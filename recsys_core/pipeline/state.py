"""The store with its index and queues in memory, and the one way to commit them."""

import time
from collections import Counter
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path
from typing import Protocol

from recsys_core.catalogue.features import Item
from recsys_core.catalogue.parts import LEADING_PART
from recsys_core.pipeline.clock import Clock, StoreClock
from recsys_core.pipeline.freshness import Freshness
from recsys_core.pipeline.lock import FairLock
from recsys_core.pipeline.overruled import Overruled
from recsys_core.pipeline.queues import JobQueue, Marks, Schedule
from recsys_core.pipeline.reader_queue import ReaderQueue
from recsys_core.pipeline.rejects import Rejects
from recsys_core.pipeline.versions import Versions
from recsys_core.readers.audience import Audience
from recsys_core.readers.history import Retention
from recsys_core.similarity.cores import meanwhile
from recsys_core.similarity.neighbours import Neighbours
from recsys_core.store.entries import Mark
from recsys_core.store.feature_store import FeatureStore
from recsys_core.tags.searches import Searches
from schemas.settings import Settings
from schemas.spelling import fold
from schemas.times import DAY

_LOAD_BATCH = 4_096
_CLOCK_SAVED_SECONDS = 60


class Watcher(Protocol):
    """Hears, under the state's lock, of changes that move the lists made from what readers do."""

    def reader_changed(self, id: str, latest: float) -> None:
        """`latest` is when they were last active, and infinite for one who is gone."""

    def counts_changed(self, rows: list[int]) -> None: ...

    def item_moved(self, id: str) -> None:
        """The item came, went, or changed its contexts, language or blocks."""

    def model_changed(self) -> None: ...


class State:
    """Use it inside `reading()` or `changing()`; either keeps all other threads out."""

    def __init__(
        self, store: FeatureStore, settings: Settings, models: Path, clock: Clock = time.time
    ) -> None:
        self.store, self.settings, self.clock = store, settings, clock
        self.time = StoreClock(clock, store.clock.value)
        self.neighbours = Neighbours(settings, Searches(row for _, row in store.searches.items()))
        self.index = self.neighbours.index
        self.jobs = JobQueue(store.jobs)
        self.schedule = Schedule(store.schedule)
        self.marks = Marks(store.marks)
        self.rejects = Rejects(store)
        self.overruled_takedowns = Overruled(store.overruled_takedowns)
        self.overruled_erases = Overruled(store.overruled_erases)
        self.readers_due = ReaderQueue(store)
        self.audience = Audience(self.index, store.tallies, store.partners, store.feedback_clock.value)
        self.versions = Versions(models, store, self.index)
        self.shared = False  # whether other workers have the other parts
        self.freshness = Freshness()
        self.watchers: list[Watcher] = []
        self.titles: dict[str, str] = {}  # folded, to find an item by a part of one
        # Counts of visible items.
        self.languages: Counter[str] = Counter()
        self.named_contexts: Counter[str] = Counter()
        self.written_under: Counter[int] = Counter()
        self._lock = FairLock()
        self._load()

    def reading(self) -> AbstractContextManager[None]:
        return self._lock.reading

    def changing(self) -> AbstractContextManager[None]:
        """A step that leaves the state whole, so that any thread may commit after it."""
        return self._lock.changing

    def commit(self, sync: bool = False, routine: bool = False) -> None:
        """Write all that changed in one batch: a crash then repeats work, and loses none.

        The lists of a `routine` commit are delivered behind all others.
        """
        with self.changing():
            marks = []
            for (kind, context), lists in self.neighbours.all_lists.items():
                for row, shown in lists.take_changes().items():
                    # 1. Changed lists join the offsets, records, features and jobs that wait in the store.
                    if not lists.has(row):
                        del self.store.lists[kind, context, row]
                        continue
                    self.store.lists[kind, context, row] = lists.packed(row)
                    # 2. So does a mark for each list that readers would see change.
                    if shown:
                        marks.append(Mark(kind, context, self.index.ids[row]))
            (self.marks.add_behind if routine else self.marks.add)(marks)
            unsaved = abs(self.time() - self.store.clock.value.wall - self.store.clock.value.ahead)
            if self.store.database.has_changes or unsaved > _CLOCK_SAVED_SECONDS:
                self.store.clock.value = self.time.readings
            # 3. One write makes it all true at once.
            self.store.database.commit(sync)

    def replace_item(self, id: str, old: Item | None, new: Item | None) -> None:
        """Store an item as it now stands in the index, and mark the keys that this outdates."""
        if new:
            self.store.items[id] = new
        else:
            del self.store.items[id], self.store.word_counts[id]
        before, after = self._contexts(old), self._contexts(new)
        looks_the_same = old and new and (old.display, old.card()) == (new.display, new.card())
        changed_in = before ^ after if looks_the_same else before | after
        self.marks.add(Mark("item", context, id) for context in changed_in)
        for context in before - after:
            self.marks.add([Mark("similar", context, id), Mark("tagged", context, id)])
        was, now = (item and (item.features.language, item.features.blocked) for item in (old, new))
        if before != after or was != now:
            for watcher in self.watchers:
                watcher.item_moved(id)
        self._count(id, old, -1)
        self._count(id, new, 1)

    def accepts_vector(self, length: int) -> bool:
        """The first vector sets the length of all."""
        with self.changing():
            if not self.store.vector_length.value:
                self.store.vector_length.value = length
            return length == self.store.vector_length.value

    @property
    def leads(self) -> bool:
        return LEADING_PART in self.neighbours.parts

    def lexicon_waits(self) -> bool:
        """Whether the workers have a newer one than we use."""
        offered = self.store.lexicon_offered.value
        return self.shared and offered not in (b"", self.store.lexicon_adopted.value)

    def renewal_due(self) -> bool:
        none_offered = self.shared and not self.store.lexicon_offered.value and bool(self.index.rows)
        return self.leads and (none_offered or self.rarities_outdated())

    def rarities_outdated(self, coming: int = 0) -> bool:
        """Whether a quarter of the items are newer than the table, or will be with that many more."""
        rewritten = self.written_under[self.store.rarities.value.number] + coming
        return rewritten > 0 and 4 * rewritten >= len(self.index.rows) + coming

    def lists_due(self) -> int:
        """About how many lists are waiting to be computed anew."""
        if self.renewal_due() or self.lexicon_waits():
            return max(1, self.index.size)
        if sweep := self.store.sweep.value:
            return max(1, self.index.size - (sweep.row if sweep.phase != "reweigh" else 0))
        return sum(len(lists.short) for lists in self.neighbours.all_lists.values())

    def readers_waiting(self) -> int:
        """Those who are not counted yet, or 1 while what they read together is not, or some may expire."""
        pairing = self.store.pairing.value
        return len(self.readers_due) or int(pairing.start < pairing.end or self.expiry_due())

    def retention(self) -> Retention:
        """One limit follows the newest feedback, as a replay needs. The other holds on a quiet site too."""
        settled, seconds = self.time.settled(), self.settings.feedback.retention_days * DAY
        return Retention(min(self.audience.now, settled) - seconds, settled - seconds)

    def expiry_due(self) -> bool:
        """Once for each day that a limit moves, or more often under a short retention."""
        store, step = self.store, DAY * min(1, self.settings.feedback.retention_days / 10)
        moved = any(
            abs(new - old) >= step for new, old in zip(self.retention(), store.expired.value, strict=True)
        )
        erased = store.hashed_erases.value != store.hashed_erases_applied.value
        return (moved or erased) and bool(
            store.reader_count.value or len(self.rejects) or store.latest_early.value
        )

    def items_due(self) -> int:
        return len(self.jobs) or int(self.schedule.first_due(self.clock()) is not None)

    def _contexts(self, item: Item | None) -> set[str]:
        return self.settings.contexts_of(item.features.contexts) if item else set()

    def _count(self, id: str, item: Item | None, step: int) -> None:
        if item:
            self.titles.pop(id, None)
            if step > 0 and item.display.title:
                self.titles[id] = fold(item.display.title)
            self.languages[item.features.language] += step
            self.written_under[item.written_under] += step
            for name in item.features.contexts:
                self.named_contexts[name] += step

    def _load(self) -> None:
        stored = self.store.items.items()
        while batch := list(islice(stored, _LOAD_BATCH)):
            self.neighbours.load({item.row: (id, item.features) for id, item in batch})
            for id, item in batch:
                self._count(id, item, 1)
        settled = meanwhile(self.index.keywords.settle_if_large, self.index.size)
        for (kind, context, row), packed in self.store.lists.items():
            self.neighbours.all_lists[kind, context].restore(row, *packed.unpacked(), packed.complete)
        self.neighbours.tags.weights.settle()
        for row in self.index.traits:
            self.neighbours.tags.note_leading(row)
        settled()
