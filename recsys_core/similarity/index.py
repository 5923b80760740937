"""The features of all visible items, as arrays by row."""

import copy
import heapq
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import Any, Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from recsys_core import kernels
from recsys_core.catalogue.features import (
    EQUALITY_SIGNALS,
    OVERLAP_SIGNALS,
    EqualitySignal,
    Features,
    OverlapSignal,
)
from recsys_core.kernels.shapes import Array, Columns
from recsys_core.similarity.arrays import Mask, Rows, Values, highest, with_columns, with_room
from recsys_core.similarity.keywords import KeywordPostings
from recsys_core.similarity.name_numbers import NameNumbers
from recsys_core.similarity.vectors import Coming, Vectors
from recsys_core.tags.members import Members
from recsys_core.text.terms import Terms, hashed
from recsys_core.text.vectors import as_vector
from schemas.queries import ANY_LANGUAGE
from schemas.settings import Settings

_NO_TERMS = Terms()


class ContentIndex:
    """Arrays may be longer than `size`, and a free row may hold anything: go by `members`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.size = 0
        self.rows: dict[str, int] = {}
        self.ids: NDArray[np.object_] = np.zeros(0, object)
        self.hashes = np.zeros(0, np.uint64)  # of the ids
        self.members: dict[str, Mask] = {name: np.zeros(0, bool) for name in settings.contexts}
        self.boosts: dict[str, Values] = {name: np.zeros(0) for name in settings.contexts}
        self.dates: Values = np.zeros(0)
        self.codes = np.zeros((len(EQUALITY_SIGNALS), 0), np.int32)
        self.counts = np.zeros((len(OVERLAP_SIGNALS), 0), np.int32)
        self._sketch = np.zeros((len(EQUALITY_SIGNALS + OVERLAP_SIGNALS), 0), np.uint8)
        self.names = {signal: Members() for signal in OVERLAP_SIGNALS}
        self.keywords, self.vectors = KeywordPostings(), Vectors()
        self.traits: dict[int, Features] = {}  # without keywords and vector
        # For any id, visible or not, the rows that pin or block it.
        self.pinned_by: defaultdict[str, set[int]] = defaultdict(set)
        self.blocked_by: defaultdict[str, set[int]] = defaultdict(set)
        # Each change of a row has a number, so that what is derived from the rows can follow them.
        self.revision = 0
        self.revisions = np.zeros(0, np.int64)
        self._numbers: dict[str | None, int] = {None: 0}  # for MIME types, languages and types
        self._rows_by_hash: dict[int, int] = {}
        self._hash_table: tuple[int, Array] | None = None  # with the revision that it was made from
        self.name_numbers = NameNumbers()  # which the snapshots share
        self._free: list[int] = []  # a heap, which may also hold rows that were taken again

    def snapshot(self) -> Self:
        """A copy that later changes leave alone. It shares the large arrays, so it cannot be scanned."""
        other = copy.copy(self)
        for name in (
            "rows",
            "ids",
            "hashes",
            "dates",
            "codes",
            "counts",
            "traits",
            "revisions",
            "_rows_by_hash",
        ):
            setattr(other, name, getattr(self, name).copy())
        other.members = {name: members.copy() for name, members in self.members.items()}
        other.names = {signal: names.copy() for signal, names in self.names.items()}
        other._numbers = self._numbers.copy()
        return other

    def row_for(self, id: str) -> int:
        """The row that the item has, or would get."""
        if id in self.rows:
            return self.rows[id]
        while self._free and self.ids[self._free[0]]:
            heapq.heappop(self._free)
        return self._free[0] if self._free else self.size

    def add(self, items: Mapping[int, tuple[str, Features]]) -> None:
        """Put ids and their features into free rows."""
        self._extend(max(items) + 1)
        for row, (id, features) in items.items():
            self.rows[id], self.ids[row], self.dates[row] = row, id, features.date
            self.traits[row] = _traits_of(features)
            self.hashes[row], self._rows_by_hash[hashed(id)] = hashed(id), row
            self.revisions[row] = self.revision = self.revision + 1
            for line, signal in enumerate(EQUALITY_SIGNALS):
                self.codes[line, row] = self._numbers.setdefault(
                    getattr(features, signal), len(self._numbers)
                )
            for line, overlap in enumerate(OVERLAP_SIGNALS):
                names = getattr(features, overlap)
                self.counts[line, row] = len(names)
                self.names[overlap].add(row, names)
            for name in self.settings.contexts_of(features.contexts):
                self.members[name][row] = True
                self.boosts[name][row] = self.settings.contexts[name].boost(features.type)
            for pickers in self._pickers(features):
                pickers.add(row)
            self.keywords.add(row, features.keywords)
        rows = list(items)
        roots = np.ceil(255 / np.sqrt(np.maximum(self.counts[:, rows], 1)))
        self._sketch[:, rows] = np.vstack([self.codes[:, rows] % 256, roots])
        if vectors := {
            row: as_vector(features.vector) for row, (_, features) in items.items() if features.vector
        }:
            self.vectors.put(list(vectors), np.array(list(vectors.values())))

    def remove(self, id: str) -> None:
        row = self.rows.pop(id)
        self.ids[row], self.hashes[row], self.revision = None, 0, self.revision + 1
        for pickers in self._pickers(self.traits[row]):
            pickers.remove(row)
        for overlap, names in self.names.items():
            names.remove(row, getattr(self.traits[row], overlap))
        del self.traits[row], self._rows_by_hash[hashed(id)]
        heapq.heappush(self._free, row)
        for members in self.members.values():
            members[row] = False
        self.keywords.remove(row)
        self.vectors.clear(row)

    def rows_of(self, hashes: Iterable[int]) -> Rows:
        """The row for each hash of an id, or -1 where that item is not visible."""
        return np.fromiter(map(self._rows_by_hash.get, hashes, repeat(-1)), np.intp)

    def find(self, hashes: Array) -> Rows:
        """The same for many at once."""
        if not self._hash_table or self._hash_table[0] != self.revision:
            self._hash_table = self.revision, kernels.selection.hash_table(self.hashes)
        return kernels.selection.look_up(self._hash_table[1], np.require(hashes, requirements=["C", "W"]))

    def names_of(self, rows: Rows) -> Array:
        return self.name_numbers.of(rows, self.revisions, self.traits)

    def name_counts(self) -> Array:
        """For each number that `names_of` has given, how many rows have it. 0 for a type or language."""
        members: dict[Any, Members] = self.names
        return self.name_numbers.counts(
            self.revision, lambda kind, name: members[kind].count(name) if kind in members else 0
        )

    def visible_rows(self, hashes: Iterable[int]) -> list[int]:
        return [row for row in map(self._rows_by_hash.get, hashes) if row is not None]

    def visible(self, ids: Iterable[str]) -> list[int]:
        return [self.rows[id] for id in ids if id in self.rows]

    def changed_since(self, revision: int) -> Rows:
        """The rows filled after that revision, in the order in which they were."""
        rows = np.flatnonzero(self.revisions > revision)
        return rows[self.revisions[rows].argsort()]

    def ids_in(self, context: str) -> list[str]:
        return list(self.ids[self.members[context]])

    def holds(self, id: str, context: str) -> bool:
        return id in self.rows and context in self.members and bool(self.members[context][self.rows[id]])

    def language_of(self, id: str) -> str | None:
        return None if (row := self.rows.get(id)) is None else self.traits[row].language

    def best(self, rows: Rows, values: Array, count: int) -> Rows:
        """The rows with the highest values, highest first. Ties do not go by row, which differs by worker."""
        places = highest(values, self.hashes, rows, count)
        return rows[places[np.lexsort((self.hashes[rows[places]], -values[places]))]]

    def newest(self, rows: Rows, count: int) -> Rows:
        return self.best(rows, self.dates.take(rows), count)

    def contexts_of(self, row: int) -> list[str]:
        return [name for name, members in self.members.items() if members[row]]

    def facet(self, context: str, language: str = ANY_LANGUAGE) -> Mask:
        """Which rows are in the context and the language."""
        facet = self.members[context][: self.size].copy()
        if language != ANY_LANGUAGE:
            facet &= self.codes_of("language") == self.code(language)
        return facet

    def candidates(self, row: int, context: str, language: str | None = None) -> Mask:
        """Which rows may be in this one's lists; by default, those of its own language."""
        traits = self.traits[row]
        candidates = self.facet(context, language or traits.language)
        candidates[[row, *self.visible(traits.blocked)]] = False
        return candidates

    def code(self, value: str | None) -> int:
        """0 for none, and -1 for one that no row has."""
        return self._numbers.get(value, -1)

    def codes_of(self, signal: EqualitySignal) -> Array:
        return self.codes[EQUALITY_SIGNALS.index(signal), : self.size]

    def having(self, signal: EqualitySignal, values: Iterable[str]) -> Mask:
        wanted = np.zeros(len(self._numbers), bool)
        wanted[[self._numbers[value] for value in values if value in self._numbers]] = True
        return wanted.take(self.codes_of(signal))

    def having_any(self, signal: OverlapSignal, names: Iterable[str]) -> Mask:
        having = np.zeros(self.size, bool)
        for name in names:
            having[self.names[signal].of(name)] = True
        return having

    def start_scan(self, source: Features, all_signals: bool = False, only: Array | None = None) -> Coming:
        """The source's own row may be added or changed before the result is asked for."""
        if (
            source.vector
            and self.vectors.length
            and (all_signals or "semantic" in self.settings.signals_in_use)
        ):
            return self.vectors.start_scan(as_vector(source.vector), self.size, only)
        return lambda: None

    def columns(self) -> Columns:
        self.keywords.settle()
        vectors = self.vectors
        return Columns(
            self.codes,
            self.counts,
            self._sketch,
            self.dates,
            self.keywords.slots,
            vectors.exact,
            vectors.steps,
            vectors.errors,
        )

    def _pickers(self, features: Features) -> list[set[int]]:
        return [self.pinned_by[id] for id in features.pinned] + [
            self.blocked_by[id] for id in features.blocked
        ]

    def _extend(self, size: int) -> None:
        if size <= self.size:
            return
        self._free.extend(range(self.size, size))
        self.size = size
        if size <= len(self.ids):
            return
        self.ids, self.dates = with_room(self.ids, size), with_room(self.dates, size)
        self.revisions, self.hashes = with_room(self.revisions, size), with_room(self.hashes, size)
        self.members = {name: with_room(array, size) for name, array in self.members.items()}
        self.boosts = {name: with_room(array, size) for name, array in self.boosts.items()}
        self.codes, self.counts = with_columns(self.codes, size), with_columns(self.counts, size)
        self._sketch = with_columns(self._sketch, size)
        self.vectors.make_room(size)


def _traits_of(features: Features) -> Features:
    """Many items have the same names, which are then held once."""
    shared: dict[str, Any] = {
        name: tuple(map(sys.intern, getattr(features, name))) for name in (*OVERLAP_SIGNALS, "contexts")
    }
    shared |= {name: sys.intern(value) for name in EQUALITY_SIGNALS if (value := getattr(features, name))}
    return replace(features, keywords=_NO_TERMS, vector=None, **shared)
