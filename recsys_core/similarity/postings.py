"""A term vector for each row, as inverted postings.

Postings name a slot. Each row has its own, and a changed row gets a spare one. So a removal costs nothing,
and its postings go when the pool is next packed.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from recsys_core import kernels
from recsys_core.kernels.shapes import Array, Dictionary
from recsys_core.similarity.arrays import with_columns
from recsys_core.text.term_vectors import TermVector

_MOST_WAITING = 4_000_000  # postings; a small site that is only read never gets as far as the kernels
_LEAST_ROOM = 65_536
_SPARE = 1.35  # the pool's size, relative to what it holds when packed
_TABLE_SPARE = 1.7
_LEAST_COMMON, _COMMON_SHARE = 32, 0.08  # from so many rows on, a term's line is faster than its postings
_UNUSED, _GIVEN_UP = -1, -2  # the owner of a slot without postings, and of one with outdated ones

_NO_SUMS = np.zeros(0, np.int32)


class Postings:
    def __init__(self) -> None:
        self._held = _empty(np.zeros(8, np.uint64), np.zeros((8, 2), np.int32), 0, 0, 0)
        self._spare_slots: dict[int, int] = {}  # by row
        self._waiting: dict[int, TermVector] = {}
        self._waiting_postings = self._size = 0

    def add(self, row: int, terms: TermVector) -> None:
        self._size = max(self._size, row + 1)
        if terms or self._owner(self._held.used[3] + row) == _GIVEN_UP:
            self._waiting[row] = terms
            self._waiting_postings += len(terms)
            if self._waiting_postings > _MOST_WAITING and self._waiting_postings > self._held.used[1]:
                self.settle()

    def remove(self, row: int) -> None:
        if row in self._waiting:
            self._waiting_postings -= len(self._waiting.pop(row))
        elif self._owner(slot := self._spare_slots.pop(row, self._held.used[3] + row)) == row:
            self._held.owners[slot] = _GIVEN_UP
            self._held.lines[:, row] = 0

    def sums(self, queries: Sequence[TermVector]) -> list[Array]:
        """Each query's product with each row, in levels. Empty means all 0, and a free row has anything.

        Several threads may ask at once, after `settle`.
        """
        self.settle()
        if not self._held.used[0] or not any(queries):
            return [_NO_SUMS] * len(queries)
        bounds = np.array([0, *accumulate(map(len, queries))])
        by_slot = kernels.postings.add_up(self._held, *_joined(queries), bounds, self._size)
        return [sums[self._held.used[3] :] for sums in by_slot]

    def rows_with(self, terms: TermVector, most: int) -> set[int]:
        """Those with one of the terms. It may stop at `most`."""
        self.settle()
        return set(kernels.postings.rows_with(self._held, terms.hashes, most).tolist())

    def forget_removed(self) -> None:
        if (self._held.owners == _GIVEN_UP).any():
            self.settle()
            terms, levels = _joined([])
            self._pack([], terms, np.zeros(0, np.uint32), levels)

    def settle_if_large(self) -> None:
        if self._held.used[0]:
            self.settle()

    def settle(self) -> None:
        """Enter the postings that wait."""
        if not self._waiting:
            return
        rows, lengths = list(self._waiting), [*map(len, self._waiting.values())]
        terms, levels = _joined(list(self._waiting.values()))
        self._waiting, self._waiting_postings, done = {}, 0, 0
        if 8 * len(terms) < len(self._held.pool) and (slots := self._take_slots(rows)):
            done = kernels.postings.append(
                self._held, terms, np.repeat(np.array(slots, np.uint32), lengths), levels
            )
            if done == len(terms):
                return
        self._pack(rows, terms[done:], np.repeat(np.array(rows, np.uint32), lengths)[done:], levels[done:])

    def _owner(self, slot: int) -> int:
        return int(self._held.owners[slot]) if slot < len(self._held.owners) else _UNUSED

    def _take_slots(self, rows: list[int]) -> list[int] | None:
        """None if there are too few spare ones."""
        held, (taken, spare) = self._held, self._held.used[2:].tolist()
        changed = [row for row in rows if self._owner(spare + row) != _UNUSED]
        if taken + len(changed) > spare:
            return None
        if self._size > held.lines.shape[1]:
            lines = with_columns(held.lines, self._size)
            owners = np.append(held.owners, np.full(lines.shape[1] - held.lines.shape[1], _UNUSED, np.int32))
            held = self._held = held._replace(lines=lines, owners=owners)
        self._spare_slots.update(zip(changed, range(taken, spare), strict=False))
        held.used[2] += len(changed)
        slots = [self._spare_slots.get(row, spare + row) for row in rows]
        held.owners[slots] = rows
        return slots

    def _pack(self, added: list[int], terms: Array, rows: Array, levels: Array) -> None:
        """Into a new table and pool, with these postings and without those of removed rows."""
        held = self._held
        distinct, places = -1, int(_TABLE_SPARE * (held.used[0] + len(terms) / 16)) + _LEAST_ROOM // 8
        while distinct < 0:
            table, spans = np.zeros(places, np.uint64), np.zeros((places, 2), np.int32)
            distinct = kernels.postings.count(held, terms, table, spans)
            places = places * 3 // 2
        end, lines = kernels.postings.lay_out(spans, max(_LEAST_COMMON, int(self._size * _COMMON_SHARE)))
        packed = _empty(table, spans, int(end * _SPARE) + _LEAST_ROOM, lines, self._size)
        packed.used[:2] = distinct, end
        kernels.postings.fill(packed, held, terms, rows, levels)
        filled = np.append(held.owners[held.owners >= 0], np.array(added, np.int32))
        packed.owners[packed.used[3] + filled] = filled
        self._held, self._spare_slots = packed, {}


def _empty(table: Array, spans: Array, room: int, lines: int, size: int) -> Dictionary:
    spare = size // 8 + 16
    rows = (size + spare) // 128 * 128 + 192  # an odd number of cache lines, so that the lines do not collide
    return Dictionary(
        table,
        spans,
        np.zeros(room, np.uint32),
        np.zeros((lines, rows), np.uint8),
        np.full(spare + rows, _UNUSED, np.int32),
        np.array([0, 0, 0, spare]),
    )


def _joined(vectors: Sequence[TermVector]) -> tuple[Array, Array]:
    whole = TermVector.joined(vectors)
    return whole.hashes, whole.levels
