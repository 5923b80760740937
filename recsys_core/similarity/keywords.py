"""The keywords of all rows, as inverted postings.

Postings name a slot, and a row gets a new one with each change. So a removal costs nothing, and its postings
go when the pool is next packed.
"""

import numpy as np

from recsys_core import kernels
from recsys_core.kernels.shapes import Array, Dictionary
from recsys_core.similarity.arrays import Values, with_room
from recsys_core.text.terms import Terms

_MOST_WAITING = 4_000_000  # postings; a small site that is only read never gets as far as the kernels
_LEAST_ROOM = 65_536
_SPARE = 1.35  # the pool's size, relative to what it holds when packed
_TABLE_SPARE = 1.7


class KeywordPostings:
    def __init__(self) -> None:
        self.slots: Array = np.zeros(0, np.uint32)  # by row; 0 has no postings
        self._next_slot, self._dead = 1, 0
        self._held = _empty(np.zeros(8, np.uint64), np.zeros((8, 2), np.int32), 0)
        self._waiting: list[tuple[int, Terms]] = []
        self._waiting_postings = 0

    def add(self, row: int, terms: Terms) -> None:
        self.slots = with_room(self.slots, row + 1)
        if len(terms):
            self.slots[row] = self._next_slot
            self._waiting.append((self._next_slot, terms))
            self._next_slot += 1
            self._waiting_postings += len(terms)
            if self._waiting_postings > max(_MOST_WAITING, self._held.used[1]):
                self.settle()

    def remove(self, row: int) -> None:
        self._dead += bool(self.slots[row])
        self.slots[row] = 0

    def sums(self, query: Terms) -> Values:
        """The query's dot product with each slot. Several threads may ask at once, after `settle`."""
        self.settle()
        sums = np.zeros(self._next_slot)
        kernels.postings.add_up(self._held, _keys(query.hashes), query.weights.copy(), sums)
        return sums

    def dot(self, query: Terms, size: int) -> Values:
        """The same by row."""
        sums = self.sums(query)
        return sums[self.slots[:size]]

    def forget_removed(self) -> None:
        if self._dead:
            self.settle()
        if self._dead:
            self._pack(np.zeros(0, np.uint64), np.zeros(0, np.uint32), np.zeros(0, np.float32))

    def settle_if_large(self) -> None:
        if self._held.used[1]:
            self.settle()

    def settle(self) -> None:
        """Enter the postings that wait. It may change `slots`."""
        if not self._waiting:
            return
        new, parts = zip(*self._waiting, strict=True)
        terms = _keys(np.concatenate([part.hashes for part in parts]))
        weights = np.concatenate([part.weights for part in parts])
        slots = np.repeat(np.array(new, np.uint32), [len(part) for part in parts])
        del parts
        self._waiting, self._waiting_postings = [], 0
        few = 8 * len(terms) < len(self._held.slots) and 4 * self._dead < self._next_slot + 64
        done = kernels.postings.append(self._held, terms, slots, weights) if few else 0
        if done < len(terms):
            self._pack(terms[done:], slots[done:], weights[done:])

    def _pack(self, terms: Array, slots: Array, weights: Array) -> None:
        """Into a new table and pool, with these postings and without those of removed rows."""
        rows, renamed = np.flatnonzero(self.slots), np.zeros(self._next_slot, np.uint32)
        renamed[self.slots[rows]] = np.arange(1, len(rows) + 1)
        if not (alive := renamed[slots] > 0).all():
            terms, slots, weights = terms[alive], slots[alive], weights[alive]
        distinct, places = -1, int(_TABLE_SPARE * (self._held.used[0] + len(terms) / 16)) + _LEAST_ROOM // 8
        while distinct < 0:
            table, spans = np.zeros(places, np.uint64), np.zeros((places, 2), np.int32)
            distinct = kernels.postings.count(self._held, renamed, terms, table, spans)
            places = places * 3 // 2
        end = kernels.postings.lay_out(spans)
        packed = _empty(table, spans, int(end * _SPARE) + _LEAST_ROOM)
        packed.used[:] = distinct, end
        kernels.postings.fill(packed, self._held, renamed, terms, slots, weights)
        self._held, self._next_slot, self._dead = packed, len(rows) + 1, 0
        self.slots[rows] = renamed[self.slots[rows]]


def _empty(table: Array, spans: Array, room: int) -> Dictionary:
    return Dictionary(
        table, spans, np.zeros(room, np.uint32), np.zeros(room, np.float32), np.zeros(2, np.int64)
    )


def _keys(hashes: Array) -> Array:
    """0 marks an empty place."""
    return np.maximum(hashes, np.uint64(1))
