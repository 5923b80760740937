"""The features of all visible items, as arrays by row."""

import copy
import heapq
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import Any, Literal, Self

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
from recsys_core.catalogue.link_terms import Links
from recsys_core.catalogue.rules import boost_of, factor_of, listed_in
from recsys_core.kernels.shapes import Array, Columns
from recsys_core.similarity.arrays import Mask, Rows, Values, highest, with_columns, with_room
from recsys_core.similarity.name_numbers import NameNumbers
from recsys_core.similarity.term_index import TermIndex
from recsys_core.similarity.vectors import Coming, Vectors
from recsys_core.tags.members import Members
from recsys_core.text.term_vectors import TermVector
from recsys_core.text.terms import hashed
from recsys_core.text.vectors import as_vector
from schemas.queries import ANY_LANGUAGE
from schemas.settings import Settings

_NO_TERMS, _NO_LINKS = TermVector(), Links()
_FEW_WORDS, _WORDS_LEAD = 4, 3


class ContentIndex:
    """Arrays may be longer than `size`, and a free row may hold anything: go by `members`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._words_lead = all(
            rules.shares["keywords"] >= _WORDS_LEAD * rules.shares["semantic"]
            for rules in settings.contexts.values()
        )
        self.size = 0
        self.rows: dict[str, int] = {}
        self.ids: NDArray[np.object_] = np.zeros(0, object)
        self.hashes = np.zeros(0, np.uint64)  # of the ids
        self.members: dict[str, Mask] = {name: np.zeros(0, bool) for name in settings.contexts}
        # Members and teasers have a list, and members that pass the rules may appear in one.
        self.owners, self.listed = self.members.copy(), self.members.copy()
        self.boosts: dict[str, Values] = {name: np.zeros(0) for name in settings.contexts}
        self.factors = self.boosts.copy()  # the part of the boost that holds in every kind of list
        self.groups = np.zeros(0, np.uint64)  # their hashes, or 0
        self.authors = Members()
        self.dates: Values = np.zeros(0)
        self.codes = np.zeros((len(EQUALITY_SIGNALS), 0), np.int32)
        self.counts = np.zeros((len(OVERLAP_SIGNALS), 0), np.int32)
        self._sketch = np.zeros((len(EQUALITY_SIGNALS + OVERLAP_SIGNALS), 0), np.uint8)
        self.names = {signal: Members() for signal in OVERLAP_SIGNALS}
        self.standing = np.zeros((2, 0), np.float32)
        self.terms, self.vectors = TermIndex(), Vectors()
        self.traits: dict[int, Features] = {}  # without what `weighed` gives, links and vector
        # For any id, visible or not, the rows that pin or block it.
        self.pinned_by: defaultdict[str, set[int]] = defaultdict(set)
        self.blocked_by: defaultdict[str, set[int]] = defaultdict(set)
        # Each change of a row has a number, so that what is derived from the rows can follow them.
        self.revision = 0
        self.revisions = np.zeros(0, np.int64)
        self._numbers: dict[str | int | None, int] = {None: 0}  # for MIME types, languages and types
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
            "groups",
            "authors",
            "dates",
            "codes",
            "counts",
            "traits",
            "revisions",
            "_rows_by_hash",
        ):
            setattr(other, name, getattr(self, name).copy())
        other.members, other.owners, other.listed = (
            {name: mask.copy() for name, mask in masks.items()} for masks in self._masks()
        )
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
            self.groups[row] = group_of(features)
            self.authors.add(row, features.authors)
            self._place(row, features)
            for pickers in self._pickers(features):
                pickers.add(row)
            self.terms.add(row, features)
            self.standing[:, row] = features.prominence, features.length
        rows = list(items)
        roots = np.ceil(255 / np.sqrt(np.maximum(self.counts[:, rows], 1)))
        self._sketch[:, rows] = np.vstack([self.codes[:, rows] % 256, roots])
        if vectors := {
            row: as_vector(features.vector) for row, (_, features) in items.items() if features.vector
        }:
            self.vectors.put(list(vectors), np.array(list(vectors.values())))

    def reweigh(self, row: int, features: Features) -> None:
        if features.cited != self.traits[row].cited:
            self.traits[row] = replace(self.traits[row], cited=features.cited)
            self.revision += 1
        self.terms.reweigh(row, features)
        self.standing[:, row] = features.prominence, features.length

    def remove(self, id: str) -> None:
        row = self.rows.pop(id)
        self.ids[row], self.hashes[row], self.revision = None, 0, self.revision + 1
        for pickers in self._pickers(self.traits[row]):
            pickers.remove(row)
        for overlap, names in self.names.items():
            names.remove(row, getattr(self.traits[row], overlap))
        self.authors.remove(row, self.traits[row].authors)
        del self.traits[row], self._rows_by_hash[hashed(id)]
        heapq.heappush(self._free, row)
        self.groups[row] = 0
        for masks in self._masks():
            for mask in masks.values():
                mask[row] = False
        self.terms.remove(row)
        self.vectors.clear(row)

    def forget_removed(self) -> None:
        """Ids that no row picks any more go. A type that no row has loses its name, and keeps its number."""
        for pickers in (self.pinned_by, self.blocked_by):
            for id in [id for id, rows in pickers.items() if not rows]:
                del pickers[id]
        used = {0, *np.unique(self.codes[:, list(self.traits)]).tolist()}
        self._numbers = {name if n in used else n: n for name, n in self._numbers.items()}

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

    def owners_in(self, context: str) -> list[str]:
        return list(self.ids[self.owners[context]])

    def holds(self, id: str, context: str) -> bool:
        return self._is_among(self.members, id, context)

    def has_list(self, id: str, context: str) -> bool:
        return self._is_among(self.owners, id, context)

    def may_list(self, id: str, context: str) -> bool:
        return self._is_among(self.listed, id, context)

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

    def contexts_with_a_list(self, row: int) -> list[str]:
        return [name for name, owners in self.owners.items() if owners[row]]

    def facet(self, context: str, language: str = ANY_LANGUAGE) -> Mask:
        """Which rows may appear in a list of the context and the language."""
        return self._narrowed(self.listed[context], language)

    def candidates(
        self, source: Features, row: int | None, context: str, language: str | None = None
    ) -> Mask:
        """Which rows may be in the source's lists; by default, those of its own language."""
        candidates = self.facet(context, language or source.language)
        candidates[self.visible(source.blocked)] = False
        return self._without_copies(candidates, source, row)

    def in_groups_of(self, rows: Rows | list[int]) -> Mask:
        """Which rows are in the group of one of these."""
        groups = self.groups[rows]
        if not groups.any():
            return np.zeros(self.size, bool)
        return np.isin(self.groups[: self.size], groups[groups > 0])

    def possible_owners(self, row: int, context: str) -> Mask:
        """The reverse: in whose stored lists this row may be."""
        item, owners = self.traits[row], self._narrowed(self.owners[context], self.traits[row].language)
        owners[list(self.blocked_by.get(self.ids[row], ()))] = False
        return self._without_copies(owners, item, row)

    def code(self, value: str | None) -> int:
        """0 for none, and -1 for one that no row has."""
        return self._numbers.get(value, -1)

    def codes_of(self, signal: EqualitySignal) -> Array:
        return self.codes[EQUALITY_SIGNALS.index(signal), : self.size]

    def having(self, signal: EqualitySignal, values: Iterable[str]) -> Mask:
        wanted = np.zeros(len(self._numbers), bool)
        wanted[[self._numbers[value] for value in values if value in self._numbers]] = True
        return wanted.take(self.codes_of(signal))

    def having_any(self, kind: OverlapSignal | Literal["authors"], names: Iterable[str]) -> Mask:
        having, members = np.zeros(self.size, bool), self.authors if kind == "authors" else self.names[kind]
        for name in names:
            having[members.of(name)] = True
        return having

    def start_scan(self, source: Features, all_signals: bool = False, only: Array | None = None) -> Coming:
        """The source's own row may be added or changed before the result is asked for."""
        if (
            source.vector
            and self.vectors.length
            and (all_signals or "semantic" in self.settings.signals_in_use)
        ):
            return self.vectors.start_scan(
                as_vector(source.vector), self.size, only, all_signals or self.needs_tails(source)
            )
        return lambda: None

    def needs_tails(self, source: Features) -> bool:
        """Whether too few rows would be ruled out without the whole of their vectors."""
        return len(source.keywords) < _FEW_WORDS or not self._words_lead

    def columns(self) -> Columns:
        vectors = self.vectors
        return Columns(
            self.codes,
            self.counts,
            self._sketch,
            self.dates,
            self.terms.steps,
            self.standing,
            vectors.exact,
            vectors.steps,
            vectors.errors,
            vectors.tails,
            vectors.tail_lengths,
        )

    def _masks(self) -> tuple[dict[str, Mask], ...]:
        return self.members, self.owners, self.listed

    def _place(self, row: int, item: Features) -> None:
        settings = self.settings
        contexts = (
            settings.contexts_of(item.contexts),
            settings.contexts_with_a_list(item.contexts),
            listed_in(item, settings),
        )
        for masks, names in zip(self._masks(), contexts, strict=True):
            for name in names:
                masks[name][row] = True
        for name in contexts[0]:
            self.boosts[name][row] = boost_of(item, settings.contexts[name])
            self.factors[name][row] = factor_of(item, settings.contexts[name].rules)

    def _is_among(self, masks: dict[str, Mask], id: str, context: str) -> bool:
        return id in self.rows and context in masks and bool(masks[context][self.rows[id]])

    def _narrowed(self, mask: Mask, language: str) -> Mask:
        if language == ANY_LANGUAGE:
            return mask[: self.size].copy()
        narrowed: Mask = mask[: self.size] & (self.codes_of("language") == self.code(language))
        return narrowed

    def _without_copies(self, mask: Mask, item: Features, row: int | None) -> Mask:
        if row is not None:
            mask[row] = False
        if item.group:
            mask &= self.groups[: self.size] != group_of(item)
        return mask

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
        self.groups = with_room(self.groups, size)
        self.members, self.owners, self.listed = (
            {name: with_room(mask, size) for name, mask in masks.items()} for masks in self._masks()
        )
        self.boosts, self.factors = (
            {name: with_room(array, size) for name, array in arrays.items()}
            for arrays in (self.boosts, self.factors)
        )
        self.codes, self.counts = with_columns(self.codes, size), with_columns(self.counts, size)
        self._sketch, self.standing = with_columns(self._sketch, size), with_columns(self.standing, size)
        self.terms.make_room(size)
        self.vectors.make_room(size)


def group_of(item: Features) -> np.uint64:
    return np.uint64(hashed(item.group) if item.group else 0)


def _traits_of(features: Features) -> Features:
    """Many items have the same names, which are then held once."""
    shared: dict[str, Any] = {
        name: tuple(map(sys.intern, getattr(features, name)))
        for name in (*OVERLAP_SIGNALS, "contexts", "authors")
    }
    shared |= {name: sys.intern(value) for name in EQUALITY_SIGNALS if (value := getattr(features, name))}
    return replace(
        features, keywords=_NO_TERMS, title=_NO_TERMS, length=0.0, links=_NO_LINKS, vector=None, **shared
    )
