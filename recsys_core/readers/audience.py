"""The counters of the visible items, as arrays by the rows of the index."""

import numpy as np

from recsys_core.readers.counters import HALF_LIVES, POPULAR, Shelf, Tally, retally
from recsys_core.readers.observations import Observations
from recsys_core.readers.partners import Partners
from recsys_core.similarity.arrays import Rows, Values, with_columns, with_room
from recsys_core.similarity.index import ContentIndex
from recsys_core.text.terms import hashed

_LIVES = np.array(HALF_LIVES)
_NO_TALLY = Tally(0.0, [0.0] * len(HALF_LIVES))
_SHRINK = 3.0  # keeps one shared reader of two obscure items from counting as proof


class Audience:
    def __init__(
        self, index: ContentIndex, tallies: Shelf[Tally], partners: Shelf[Partners], now: float
    ) -> None:
        self.index, self.tallies, self.partners = index, tallies, partners
        self.now = now  # the time of the newest feedback, so that a replay behaves as the events did live
        # log2 of a decayed count, plus the time in half-lives: it orders the items, and never needs decaying.
        self._levels: Values = np.zeros((len(HALF_LIVES), 0))
        self._totals: Values = np.zeros((0, 3))
        self._revision = 0
        self._touched: set[int] = set()

    def replace(self, old: Observations, new: Observations) -> list[int]:
        """Count a reader anew, but for what they read together. Return the visible items concerned."""
        rows = self.index.visible_rows(retally(self.tallies, old, new))
        self._touched.update(rows)
        return rows

    def reload(self) -> None:
        self._touched.update(range(self.index.size))

    def levels(self, half_life: int) -> Values:
        """For each row, a number that grows with its decayed count, and is -inf without one."""
        self._refresh()
        return self._levels[half_life, : self.index.size]

    def counts(self, rows: Rows) -> Values:
        """The decayed counts, in the order of HALF_LIVES."""
        self._refresh()
        counts: Values = np.exp2(self._levels[:, rows].T - self.now / _LIVES)
        return counts

    def totals(self, rows: Rows) -> Values:
        """Columns: positive observations, all observations, and the sum of their outcomes."""
        self._refresh()
        return self._totals[rows]

    def read_together(self, row: int) -> tuple[Rows, Values]:
        """What this item's readers also read, divided by how much each of the two is read."""
        if not (partners := self.partners.get(hashed(self.index.ids[row]))):
            return np.zeros(0, np.intp), np.zeros(0)
        rows = self.index.rows_of(partners.weights.hashes.tolist())
        decay = 2 ** min(0, (partners.at - self.now) / HALF_LIVES[POPULAR])
        rows, weights = rows[rows >= 0], partners.weights.weights[rows >= 0].astype(np.float64) * decay
        reads = np.exp2(self.levels(POPULAR)[np.append(rows, row)] - self.now / HALF_LIVES[POPULAR]) + _SHRINK
        return rows, weights / np.sqrt(reads[:-1] * reads[-1])

    def _refresh(self) -> None:
        index = self.index
        if self._revision != index.revision:
            self._levels = with_columns(self._levels, index.size)
            self._totals = with_room(self._totals, index.size)
            self._touched.update(index.changed_since(self._revision).tolist())
            self._revision = index.revision
        if not self._touched:
            return
        rows, self._touched = list(self._touched), set()
        tallies = [((id := index.ids[row]) and self.tallies.get(hashed(id))) or _NO_TALLY for row in rows]
        numbers = np.array([(t.at, t.positives, t.observed, t.outcomes, *t.decayed) for t in tallies])
        self._totals[rows] = numbers[:, 1:4]
        with np.errstate(divide="ignore"):
            self._levels[:, rows] = (np.log2(numbers[:, 4:]) + numbers[:, :1] / _LIVES).T
