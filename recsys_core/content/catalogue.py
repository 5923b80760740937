"""The catalogue as its one writer holds it, and the snapshots that everyone else reads."""

import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import Any, Literal, NamedTuple

import numpy as np

from recsys_core.catalogue.addresses import Address, is_web_url
from recsys_core.catalogue.features import Item
from recsys_core.catalogue.rules import listed_in
from recsys_core.content.jobs import JobQueue, Schedule
from recsys_core.content.store import ContentStore
from recsys_core.kernels.shapes import Array
from recsys_core.search.index import SearchIndex
from recsys_core.similarity.arrays import Mask, Points, Rows, with_room
from recsys_core.similarity.cores import meanwhile
from recsys_core.similarity.index import ContentIndex
from recsys_core.similarity.neighbours import Neighbours
from recsys_core.store.tables import Transaction
from recsys_core.tags.searches import Searches
from recsys_core.times.clock import Clock
from schemas.errors import SeealsoError
from schemas.settings import Settings

_LOAD_BATCH = 4_096
_MOST_AT_A_PATH = 32  # a url that more items share tells none of them apart
# What each start makes anew. All other attributes of a live catalogue are its state, and go into the cache.
_OF_ONE_RUN = {
    *("store", "settings", "clock", "jobs", "schedule", "changes"),
    *("_database", "_cards", "_lock", "_queue", "_frozen", "_is_torn"),
}


class DirtyKey(NamedTuple):
    """A key that those who read our lists hold in an outdated form."""

    kind: Literal["similar", "tagged", "item"]
    context: str
    id: str


@dataclass
class CatalogueChanges:
    dirty: list[DirtyKey] = field(default_factory=list)
    routine: list[DirtyKey] = field(default_factory=list)  # from a rebuild, and delivered behind all others
    moved: set[str] = field(default_factory=set)  # came, went, or changed contexts, language, group or blocks
    left: set[str] = field(default_factory=set)  # may have to leave some lists
    languages_left: set[str] = field(default_factory=set)  # that may have lost their last item
    sent: dict[str, float] = field(default_factory=dict)  # when each live change arrived


@dataclass(frozen=True)
class Catalogue:
    """A snapshot, as of one commit."""

    settings: Settings
    clock: Clock
    index: ContentIndex
    store: ContentStore
    # Counts of the visible items.
    languages: Counter[str]
    named_contexts: Counter[str]
    lacks_url: Mask  # by row; it may be shorter or longer than the index
    cards: dict[str, bytes]  # some of them as JSON; snapshots with the same items share it
    _live: "LiveCatalogue"

    @property
    def by_path(self) -> Mapping[str, tuple[str, ...]]:
        """The ids whose url has each path. It may be newer than this snapshot."""
        return self._live.by_path

    def similar_to(self, context: str, rows: Rows) -> tuple[Array, Points, Array]:
        """A line of entries and of points for each row, and their lengths. It is for scoring candidates only.

        They are read from under the writer, so an entry may be newer than this snapshot, or half moved.
        The spare entries are left out, since their number depends on the order in which items came and went.
        """
        entries, points, lengths = self._live.neighbours.all_lists["similar", context].arrays()
        return entries[rows], points[rows], np.minimum(lengths[rows], self.settings.top_k)

    def live(self) -> AbstractContextManager["LiveCatalogue"]:
        """For a question that takes a scan. It waits for one step of upkeep at most."""
        return self._live.held()


class LiveCatalogue:
    """Its writer changes the index only inside `held()`."""

    def __init__(
        self, transaction: Transaction, settings: Settings, clock: Clock, state: dict[str, Any] | None = None
    ) -> None:
        """Without an earlier `state()` of this very store, it loads the items."""
        store = self.store = ContentStore(transaction)
        self.settings, self.clock, self._database = settings, clock, transaction.database
        self.neighbours = Neighbours(
            settings, Searches(() if state else (row for _, row in store.searches.items()))
        )
        self.index = self.neighbours.index
        self.jobs, self.schedule = JobQueue(store.jobs), Schedule(store.schedule)
        self.changes = CatalogueChanges()
        self.search = SearchIndex()  # empty until `load_search_terms`, which a training can do without
        self.by_path: dict[str, tuple[str, ...]] = {}
        self.lacks_url: Mask = np.zeros(0, bool)
        self._cards: dict[str, bytes] = {}
        self.languages: Counter[str] = Counter()
        self.named_contexts: Counter[str] = Counter()
        self._written_under: Counter[int] = Counter()
        self._lock, self._queue = threading.Lock(), threading.Lock()
        self._is_torn = False
        if state:
            vars(self).update(state)
        else:
            self._load()
        self._frozen = self.index.snapshot()

    @contextmanager
    def held(self) -> Iterator["LiveCatalogue"]:
        # A plain lock goes back to the busy thread that has just released it. Here that one queues too.
        with self._queue:
            self._lock.acquire()
        try:
            yield self
        except BaseException as error:
            # Even a question may rearrange postings, and Ctrl-C may end that halfway.
            self._is_torn |= not isinstance(error, SeealsoError)
            raise
        finally:
            self._lock.release()

    def state(self) -> dict[str, Any] | None:
        """All that follows from the stored items and lists, unless a change to it was cut short."""
        state = {name: value for name, value in vars(self).items() if name not in _OF_ONE_RUN}
        counted = {name: +value for name, value in state.items() if isinstance(value, Counter)}
        return None if self._is_torn else state | counted  # without the names that only removed items had

    def snapshot(self) -> Catalogue:
        """Call it when nothing waits in the transaction."""
        if self._frozen.revision != self.index.revision:
            self._frozen = self.index.snapshot()
        store = self.store.on(self._database.snapshot())
        return Catalogue(
            self.settings,
            self.clock,
            self._frozen,
            store,
            +self.languages,
            +self.named_contexts,
            self.lacks_url.copy(),
            self._cards,
            self,
        )

    def store_lists(self, routine: bool = False) -> None:
        """Put the changed lists into the transaction, and note those that readers would see change."""
        dirty = self.changes.routine if routine else self.changes.dirty
        for (kind, context), lists in self.neighbours.all_lists.items():
            for row, shown in lists.take_changes().items():
                if not lists.has(row):
                    del self.store.lists[kind, context, row]
                    continue
                self.store.lists[kind, context, row] = lists.packed(row)
                if shown:
                    dirty.append(DirtyKey(kind, context, self.index.ids[row]))

    def replace_item(self, id: str, old: Item | None, new: Item | None) -> None:
        """Store an item as it now stands in the index, and note the keys that this outdates."""
        if new:
            self.store.items[id] = new
        elif old:
            del self.store.items[id], self.store.word_counts[id], self.store.search_terms[id]
            self.search.remove(old.row)
        self.store.item_changes.value += 1
        self._cards, changes = {}, self.changes
        (held, owned, listed), (holds, owns, lists) = self._contexts(old), self._contexts(new)
        looks_the_same = old and new and (old.display, old.card()) == (new.display, new.card())
        changes.dirty += [
            DirtyKey("item", name, id) for name in (held ^ holds if looks_the_same else held | holds)
        ]
        for context in owned - owns:
            changes.dirty += [DirtyKey("similar", context, id), DirtyKey("tagged", context, id)]
        joins_a_group = old and new and new.features.group not in (None, old.features.group)
        if held - holds or owned - owns or listed - lists or joins_a_group:
            changes.left.add(id)
        was, now = (
            item and (item.features.language, item.features.blocked, item.features.group)
            for item in (old, new)
        )
        if (held, owned, listed) != (holds, owns, lists) or was != now:
            changes.moved.add(id)
            changes.languages_left.update([old.features.language] if old else [])
        self._count(id, old, -1)
        self._count(id, new, 1)

    def rarities_outdated(self, coming: int = 0) -> bool:
        """Whether a quarter of the items are newer than the table, or will be with that many more."""
        table = self.store.rarities.value
        if self.index.rows and not table.links.items:  # it has counted nothing, or words of an earlier format
            return True
        rewritten = self._written_under[table.number] + coming
        return rewritten > 0 and 4 * rewritten >= len(self.index.rows) + coming

    def _contexts(self, item: Item | None) -> tuple[set[str], set[str], set[str]]:
        """Those that hold it, those in which it has a list, and those in whose lists it may appear."""
        if not item:
            return set(), set(), set()
        settings, named = self.settings, item.features.contexts
        return (
            settings.contexts_of(named),
            settings.contexts_with_a_list(named),
            listed_in(item.features, settings),
        )

    def _count(self, id: str, item: Item | None, step: int) -> None:
        if item:
            if item.display.url:
                path = Address.of(item.display.url).path
                others = tuple(other for other in self.by_path.get(path, ()) if other != id)
                self.by_path[path] = (*others[1 - _MOST_AT_A_PATH :], id) if step > 0 else others
                if not self.by_path[path]:
                    del self.by_path[path]
            if not is_web_url(item.display.url):
                self.lacks_url = with_room(self.lacks_url, item.row + 1)
                self.lacks_url[item.row] = step > 0
            self.languages[item.features.language] += step
            self._written_under[item.written_under] += step
            for name in item.features.contexts:
                self.named_contexts[name] += step

    def _load(self) -> None:
        stored = self.store.items.items()
        while batch := list(islice(stored, _LOAD_BATCH)):
            self.neighbours.load({item.row: (id, item.features) for id, item in batch})
            for id, item in batch:
                self._count(id, item, 1)
        settled = meanwhile(self.index.terms.settle_if_large, self.index.size)
        for name, lists in groupby(self.store.lists.items(), lambda entry: entry[0][:2]):
            while some := {row: packed for (*_, row), packed in islice(lists, _LOAD_BATCH)}:
                self.neighbours.all_lists[name].load(some)
        self.neighbours.tags.weights.settle()
        for row in self.index.traits:
            self.neighbours.tags.note_leading(row)
        settled()


AnyCatalogue = Catalogue | LiveCatalogue
