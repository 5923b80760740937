"""The counters of the visible items, as arrays by the rows of the index."""

import threading
from dataclasses import dataclass

import numpy as np

from recsys_core.counters.cooccurrence import Cooccurrences
from recsys_core.counters.tallies import HALF_LIVES, POPULAR, ByItem, Tally, tallies_of
from recsys_core.kernels.shapes import Array
from recsys_core.similarity.arrays import Rows, Values, with_columns, with_room
from recsys_core.similarity.index import ContentIndex
from recsys_core.text.terms import hashed

_LIVES = np.array(HALF_LIVES)
_SHRINK = 3.0  # keeps one shared reader of two obscure items from counting as proof


@dataclass(frozen=True)
class Audience:
    index: ContentIndex
    now: float  # the time of the newest feedback, so that a replay behaves as the events did live
    # For each half-life and row, log2 of the decayed count plus the time in half-lives. It orders the items,
    # never needs decaying, and is -inf without a count.
    levels: Values
    totals: Values  # for each row: positive observations, all observations, and the sum of their outcomes
    cooccurrences: ByItem[Cooccurrences]

    def counts(self, rows: Rows) -> Values:
        """The decayed counts, in the order of HALF_LIVES."""
        counts: Values = np.exp2(self.levels[:, rows].T - self.now / _LIVES)
        return counts

    def read_together(self, row: int) -> tuple[Rows, Values]:
        """What this item's readers also read, divided by how much each of the two is read."""
        if not (found := self.cooccurrences.get(hashed(self.index.ids[row]))):
            return np.zeros(0, np.intp), np.zeros(0)
        rows = self.index.rows_of(found.weights.hashes.tolist())
        decay = 2 ** min(0, (found.at - self.now) / HALF_LIVES[POPULAR])
        rows, weights = rows[rows >= 0], found.weights.weights[rows >= 0].astype(np.float64) * decay
        reads = np.exp2(self.levels[POPULAR, np.append(rows, row)] - self.now / HALF_LIVES[POPULAR]) + _SHRINK
        return rows, weights / np.sqrt(reads[:-1] * reads[-1])


class Popularity:
    """Keeps an audience's arrays in step with the counters and the index. Any thread may call it."""

    def __init__(self, tallies: ByItem[Tally], cooccurrences: ByItem[Cooccurrences]) -> None:
        self._tallies, self._cooccurrences, self._lock = tallies, cooccurrences, threading.Lock()
        self._levels: Values = np.zeros((len(HALF_LIVES), 0))
        self._totals: Values = np.zeros((0, 3))
        self._index: ContentIndex | None = None  # the newest that was asked about
        self.now = 0.0

    def audience(self, index: ContentIndex) -> Audience:
        with self._lock:
            if (revision := self._index.revision if self._index else -1) < index.revision:
                self._levels = with_columns(self._levels, index.size)
                self._totals = with_room(self._totals, index.size)
                rows = index.changed_since(revision)
                rows = rows[rows < index.size]
                self._set(rows, tallies_of(self._tallies, index.hashes[rows].tolist()))
                self._index = index
            return Audience(index, self.now, self._levels[:, : index.size], self._totals, self._cooccurrences)

    def update(self, items: list[int], numbers: Array, now: float) -> None:
        """Call it once these tallies are committed."""
        with self._lock:
            self.now = now
            if self._index:
                rows = self._index.rows_of(items)
                self._set(rows[rows >= 0], numbers[rows >= 0])

    def _set(self, rows: Rows, numbers: Array) -> None:
        self._totals[rows] = numbers[:, 1:4]
        with np.errstate(divide="ignore"):
            self._levels[:, rows] = (np.log2(numbers[:, 4:]) + numbers[:, :1] / _LIVES).T
