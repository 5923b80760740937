"""The counters of the visible items, as arrays by the rows of the index."""

import math

import numpy as np

from recsys_core.readers.counters import HALF_LIVES, POPULAR, Counters
from recsys_core.readers.observations import Observations
from recsys_core.similarity.arrays import Rows, Values, with_room
from recsys_core.similarity.index import ContentIndex
from recsys_core.text.terms import hashed

_LIVES = np.array(HALF_LIVES)
_SHRINK = 3.0  # keeps one shared reader of two obscure items from counting as proof


class Audience:
    def __init__(self, index: ContentIndex, counters: Counters, now: float) -> None:
        self.index, self.counters = index, counters
        self.now = now  # the time of the newest feedback, so that a replay behaves as the events did live
        # log2 of a decayed count, plus the time in half-lives: it orders the items, and never needs decaying.
        self._levels: Values = np.zeros((0, len(HALF_LIVES)))
        self._totals: Values = np.zeros((0, 3))
        self._revision = 0
        self._touched: set[int] = set()

    def replace(self, old: Observations, new: Observations) -> Rows:
        """Count a reader anew. Return the visible items concerned."""
        rows = self.index.rows_of(self.counters.replace(old, new))
        self._touched.update(rows[rows >= 0].tolist())
        return rows[rows >= 0]

    def levels(self, half_life: int) -> Values:
        """For each row, a number that grows with its decayed count, and is -inf without one."""
        self._refresh()
        return self._levels[: self.index.size, half_life]

    def counts(self, rows: Rows) -> Values:
        """The decayed counts, in the order of HALF_LIVES."""
        self._refresh()
        counts: Values = np.exp2(self._levels[rows] - self.now / _LIVES)
        return counts

    def totals(self, rows: Rows) -> Values:
        """Columns: positive observations, all observations, and the sum of their outcomes."""
        self._refresh()
        return self._totals[rows]

    def read_together(self, row: int) -> tuple[Rows, Values]:
        """What this item's readers also read, divided by how much each of the two is read."""
        if not (partners := self.counters.partners.get(hashed(self.index.ids[row]))):
            return np.zeros(0, np.intp), np.zeros(0)
        rows = self.index.rows_of(partners.weights.hashes.tolist())
        decay = 2 ** min(0, (partners.at - self.now) / HALF_LIVES[POPULAR])
        rows, weights = rows[rows >= 0], partners.weights.weights[rows >= 0].astype(np.float64) * decay
        reads = np.exp2(self.levels(POPULAR)[np.append(rows, row)] - self.now / HALF_LIVES[POPULAR]) + _SHRINK
        return rows, weights / np.sqrt(reads[:-1] * reads[-1])

    def _refresh(self) -> None:
        index = self.index
        if self._revision != index.revision:
            self._levels, self._totals = (
                with_room(self._levels, index.size),
                with_room(self._totals, index.size),
            )
            self._touched.update(index.changed_since(self._revision).tolist())
            self._revision = index.revision
        while self._touched:
            row = self._touched.pop()
            self._levels[row], self._totals[row] = -np.inf, 0
            if (id := index.ids[row]) and (tally := self.counters.tallies.get(hashed(id))):
                self._totals[row] = tally.positives, tally.observed, tally.outcomes
                self._levels[row] = [
                    math.log2(value) if value else -np.inf for value in tally.decayed
                ] + tally.at / _LIVES
