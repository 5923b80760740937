"""The features of all visible items, as arrays by row."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import repeat

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from recsys_core.catalogue.features import (
    EQUALITY_SIGNALS,
    OVERLAP_SIGNALS,
    EqualitySignal,
    Features,
    OverlapSignal,
)
from recsys_core.similarity.arrays import Mask, Rows, Values, with_room
from recsys_core.similarity.postings import Postings
from recsys_core.text.terms import Terms, hashed, hashes_of
from recsys_core.text.vectors import Vector, as_vector
from schemas.queries import ANY_LANGUAGE
from schemas.settings import Settings


class ContentIndex:
    """Arrays may be longer than `size`, and a free row may hold anything: go by `members`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.size = 0
        self.rows: dict[str, int] = {}
        self.ids: NDArray[np.object_] = np.zeros(0, object)
        self.members: dict[str, Mask] = {name: np.zeros(0, bool) for name in settings.contexts}
        self.boosts: dict[str, Values] = {name: np.zeros(0) for name in settings.contexts}
        self.dates: Values = np.zeros(0)
        self.codes = {signal: np.zeros(0, np.uint64) for signal in EQUALITY_SIGNALS}
        self.counts = {signal: np.zeros(0) for signal in OVERLAP_SIGNALS}
        self.names = {signal: Postings() for signal in OVERLAP_SIGNALS}
        self.keywords = Postings()
        self.vectors: Vector | None = None
        self.traits: dict[int, Features] = {}  # without keywords and vector
        # For any id, visible or not, the rows that pin or block it.
        self.pinned_by: defaultdict[str, set[int]] = defaultdict(set)
        self.blocked_by: defaultdict[str, set[int]] = defaultdict(set)
        # Each change of a row has a number, so that what is derived from the rows can follow them.
        self.revision = 0
        self.revisions = np.zeros(0, np.int64)
        self._rows_by_hash: dict[int, int] = {}
        self._free: list[int] = []  # a heap, which may also hold rows that were taken again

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
            self.traits[row] = replace(features, keywords=Terms(), vector=None)
            self._rows_by_hash[hashed(id)] = row
            self.revisions[row] = self.revision = self.revision + 1
            for signal in EQUALITY_SIGNALS:
                self.codes[signal][row] = hashed(value) if (value := getattr(features, signal)) else 0
            for overlap in OVERLAP_SIGNALS:
                self.counts[overlap][row] = len(getattr(features, overlap))
            for name in self.settings.contexts_of(features.contexts):
                self.members[name][row] = True
                self.boosts[name][row] = self.settings.contexts[name].boost(features.type)
            self._set_vector(row, features.vector)
            for pickers in self._pickers(features):
                pickers.add(row)
        for overlap, postings in self.names.items():
            postings.add({row: Terms.present(getattr(item[1], overlap)) for row, item in items.items()})
        self.keywords.add({row: features.keywords for row, (_, features) in items.items()})

    def remove(self, id: str) -> None:
        row = self.rows.pop(id)
        self.ids[row] = None
        for pickers in self._pickers(self.traits[row]):
            pickers.remove(row)
        del self.traits[row], self._rows_by_hash[hashed(id)]
        heapq.heappush(self._free, row)
        for members in self.members.values():
            members[row] = False
        for postings in (*self.names.values(), self.keywords):
            postings.remove(row)

    def rows_of(self, hashes: Iterable[int]) -> Rows:
        """The row for each hash of an id, or -1 where that item is not visible."""
        return np.fromiter(map(self._rows_by_hash.get, hashes, repeat(-1)), np.intp)

    def visible(self, ids: Iterable[str]) -> list[int]:
        return [self.rows[id] for id in ids if id in self.rows]

    def changed_since(self, revision: int) -> Rows:
        """The rows filled after that revision, in the order in which they were."""
        rows = np.flatnonzero(self.revisions > revision)
        return rows[self.revisions[rows].argsort()]

    def ids_in(self, context: str) -> list[str]:
        return list(self.ids[self.members[context]])

    def contexts_of(self, row: int) -> list[str]:
        return [name for name, members in self.members.items() if members[row]]

    def facet(self, context: str, language: str = ANY_LANGUAGE) -> Mask:
        """Which rows are in the context and the language."""
        facet = self.members[context][: self.size].copy()
        if language != ANY_LANGUAGE:
            facet &= self.codes["language"][: self.size] == hashed(language)
        return facet

    def having(self, signal: EqualitySignal, values: Iterable[str]) -> Mask:
        return np.isin(self.codes[signal][: self.size], hashes_of(values))

    def shared(self, signal: OverlapSignal, names: Iterable[str]) -> Values:
        """How many of these names each row has."""
        return self.names[signal].dot(Terms.present(tuple(names)), self.size)

    def _pickers(self, features: Features) -> list[set[int]]:
        return [self.pinned_by[id] for id in features.pinned] + [
            self.blocked_by[id] for id in features.blocked
        ]

    def _extend(self, size: int) -> None:
        if size <= self.size:
            return
        self._free.extend(range(self.size, size))
        self.size = size
        self.ids, self.dates = with_room(self.ids, size), with_room(self.dates, size)
        self.revisions = with_room(self.revisions, size)
        self.members = {name: with_room(array, size) for name, array in self.members.items()}
        self.boosts = {name: with_room(array, size) for name, array in self.boosts.items()}
        self.codes = {name: with_room(array, size) for name, array in self.codes.items()}
        self.counts = {name: with_room(array, size) for name, array in self.counts.items()}
        if self.vectors is not None:
            self.vectors = with_room(self.vectors, size)

    def _set_vector(self, row: int, vector: bytes | None) -> None:
        if self.vectors is None and vector:
            self.vectors = np.zeros((len(self.ids), len(as_vector(vector))), np.float32)
        if self.vectors is not None:
            self.vectors[row] = as_vector(vector) if vector else 0
