"""Each item's `similar`, `tagged` and `item` keys."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import cast

from recsys_core.catalogue.partitions import partition_of_item
from recsys_core.content.catalogue import Catalogue, CatalogueChanges
from recsys_core.content.freshness import Freshness
from recsys_core.queries.similar import stored_list
from recsys_core.similarity.lists import ListKind
from streams.processors.feeds import Name
from streams.sinks.keys import Value, Values, key, scored_list

_AT_ONCE, _MOST_FRESH = 200, 2_000
_MOST_TIMED = 1_000


class ContentKeys:
    """The latest dirty keys go first, and those of a rebuild or a refill behind all others."""

    kinds: tuple[str, ...] = ("similar", "tagged", "item")

    def __init__(self, catalogue: Callable[[], Catalogue], freshness: Freshness) -> None:
        self._catalogue, self._freshness = catalogue, freshness
        self._dirty: OrderedDict[Name, None] = OrderedDict()
        self._taken: list[Name] = []
        self._fresh = 0  # added since the last were delivered
        self._sent: dict[str, float] = {}

    def add(self, changes: CatalogueChanges) -> None:
        for name in changes.dirty:
            self._dirty[name] = None
            self._dirty.move_to_end(name)
        self._fresh += len(changes.dirty)
        self._add_behind(changes.routine)
        self._sent |= changes.sent
        for id in list(islice(self._sent, max(0, len(self._sent) - _MOST_TIMED))):
            del self._sent[id]

    def is_stray(self, name: Name, partitions: frozenset[int]) -> bool:
        return not _is_wanted(self._catalogue(), name) and partition_of_item(name[2]) in partitions

    def outdate_all(self, partitions: frozenset[int]) -> Iterator[None]:
        for names in self.expected(partitions):
            self._add_behind(names)
            yield

    def expected(self, partitions: frozenset[int]) -> Iterator[list[Name]]:
        for context in self._catalogue().settings.contexts:
            ids = (catalogue := self._catalogue()).index.owners_in(context)
            for start in range(0, len(ids), _AT_ONCE):
                if own := [id for id in ids[start : start + _AT_ONCE] if partition_of_item(id) in partitions]:
                    names = ((kind, context, id) for id in own for kind in self.kinds)
                    yield [name for name in names if _is_wanted(catalogue, name)]

    def restore(self, missing: Sequence[Name]) -> int:
        catalogue, before = self._catalogue(), len(self._dirty)
        held = (name for name in missing if _is_wanted(catalogue, name))
        self._add_behind(name for name in held if _value(catalogue, name))
        return len(self._dirty) - before

    def take(self, partitions: frozenset[int]) -> Values:
        # Fresh ones are taken beyond the usual number, or a backfill's keys would bury a live event's.
        self._taken = list(islice(reversed(self._dirty), max(_AT_ONCE, min(self._fresh, _MOST_FRESH))))
        catalogue, values = self._catalogue(), Values()
        for name in self._taken:
            if partition_of_item(name[2]) in partitions:
                if not _is_wanted(catalogue, name):
                    values[key(catalogue.settings.prefix, name)] = None
                elif value := _value(catalogue, name):
                    values[key(catalogue.settings.prefix, name)] = value
        return values

    def delivered(self) -> None:
        now, self._fresh = self._catalogue().clock(), 0
        while self._taken:
            del self._dirty[name := self._taken.pop()]
            if name[2] in self._sent:
                self._freshness.note("redis", self._sent.pop(name[2]), now)

    def waiting(self) -> int:
        return len(self._dirty)

    def _add_behind(self, names: Iterable[Name]) -> None:
        for name in names:
            if name not in self._dirty:
                self._dirty[name] = None
                self._dirty.move_to_end(name, last=False)


def _is_wanted(catalogue: Catalogue, name: Name) -> bool:
    """A teaser has lists, and no `item` key."""
    kind, context, id = name
    return (catalogue.index.holds if kind == "item" else catalogue.index.has_list)(id, context)


def _value(catalogue: Catalogue, name: Name) -> Value | None:
    """None for a list that waits for a scan, which makes it dirty again. The old one is better than none."""
    (kind, context, id), index = name, catalogue.index
    if kind == "item":
        item = catalogue.store.items[id]
        return Value(item.card().model_dump_json().encode(), item.display.expires_at)
    entries = stored_list(catalogue, cast(ListKind, kind), context, index.rows[id])
    return None if entries is None else scored_list(entries)
