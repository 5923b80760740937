"""The counters of the visible items, as arrays by the rows of the index."""

import threading
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from recsys_core.counters.cooccurrence import Cooccurrences
from recsys_core.counters.tallies import (
    ALL_LIVES,
    HALF_LIVES,
    POPULAR,
    POPULAR_HALF_LIFE,
    POSITIVES,
    READERS,
    TOTALS,
    ByItem,
    Tally,
    parts_of,
    tallies_of,
)
from recsys_core.kernels.shapes import Array
from recsys_core.similarity.arrays import Rows, Values, with_columns
from recsys_core.similarity.index import ContentIndex
from recsys_core.text.terms import Terms

# A trend counts in full from this many readers, and a pair half at this many.
_TRENDING_EVIDENCE, _TOGETHER_EVIDENCE = 3.0, 10.0
_SHRINK = 10.0  # is added to the readers of an item
_NOTHING_TOGETHER = Cooccurrences(0.0, Terms())


@dataclass(frozen=True, eq=False)
class Audience:
    index: ContentIndex
    now: float  # the time of the newest feedback, so that a replay behaves as the events did live
    # For each half-life and row, log2 of the decayed count plus the time in half-lives. It orders the items,
    # never needs decaying, and is -inf without a count.
    levels: Values
    totals: Values  # for each of TOTALS and each row
    cooccurrences: ByItem[Cooccurrences]

    def log_counts(self, rows: Rows, spans: Array) -> Values:
        """log2 of the decayed counts, with a line for each of those places in HALF_LIVES."""
        counts: Values = (
            np.array([self.levels[span].take(rows) for span in spans]) - self.now / HALF_LIVES[spans, None]
        )
        # The arrays are shared, and a read that is later than `now` would otherwise count without bound.
        capped: Values = np.minimum(counts, np.log2(np.maximum(self.totals[POSITIVES].take(rows), 1)))
        return capped

    def trending(self, rows: Rows, half_life: float) -> Values:
        """log2 of the trending scores. A half-life between two that are counted is interpolated."""
        place = np.interp(-1 / half_life, -1 / HALF_LIVES, range(len(HALF_LIVES)))
        shares = {int(place) + 1: place % 1, int(place): 1 - place % 1}
        counts = sum(
            share * (self.levels[span, rows] - self.now / HALF_LIVES[span])
            for span, share in shares.items()
            if share
        )
        readers = np.maximum(self.totals[READERS, rows], 1)
        # No item counts for more than its readers, however often they come back.
        evidence = np.minimum(readers / _TRENDING_EVIDENCE, 1)
        scores: Values = np.minimum(counts, np.log2(readers)) + np.log2(evidence)
        return scores

    def read_together(self, rows: Rows) -> tuple[Array, Rows, Values]:
        """What these items' readers also read, divided by how much each of the two is read.

        Item n has the rows and scores from `bounds[n]` to `bounds[n + 1]`.
        """
        bounds, others, shared, scores = self.read_near(rows)
        return bounds, others, scores * (shared + 1) / (shared + 1 + _TOGETHER_EVIDENCE)

    def read_near(self, rows: Rows) -> tuple[Array, Rows, Values, Values]:
        """The same bounds and rows, with their decayed co-occurrences and cosines."""
        index, get = self.index, self.cooccurrences.get
        found = [get(item) or _NOTHING_TOGETHER for item in index.hashes[rows].tolist()]
        hashes = np.frombuffer(bytearray().join(one.weights.packed_hashes for one in found), np.uint64)
        weights = np.frombuffer(b"".join(one.weights.packed_weights for one in found), np.float32)
        kept = np.flatnonzero((others := index.find(hashes)) >= 0)
        bounds = kept.searchsorted([0, *accumulate(len(one.weights) for one in found)])
        decays = np.exp2(np.minimum(np.array([one.at for one in found]) - self.now, 0) / POPULAR_HALF_LIFE)
        lengths, others = np.diff(bounds), others[kept]
        shared = weights[kept] * decays.repeat(lengths)
        own = self._readers(rows).repeat(lengths)
        return bounds, others, shared, cosines(shared, own, self._readers(others))

    def _readers(self, rows: Rows) -> Values:
        readers: Values = np.exp2(self.levels[POPULAR].take(rows) - self.now / POPULAR_HALF_LIFE)
        return readers


def cosines(shared: Array, own: Array, others: Array) -> Values:
    """From how many readers an item shares with others, and how many each has."""
    own, others = own + _SHRINK, others + _SHRINK
    # Having fewer readers than the item itself is no advantage, or a handful could put anything first.
    found: Values = shared / np.sqrt(own * np.maximum(own, others))
    return found


class Popularity:
    """Keeps an audience's arrays in step with the counters and the index. Any thread may call it."""

    def __init__(self, tallies: ByItem[Tally], cooccurrences: ByItem[Cooccurrences]) -> None:
        self._tallies, self._cooccurrences, self._lock = tallies, cooccurrences, threading.Lock()
        self._levels: Values = np.zeros((len(ALL_LIVES), 0))
        self._totals: Values = np.zeros((len(TOTALS), 0))
        self._index: ContentIndex | None = None  # the newest that was asked about
        self._latest: Audience | None = None
        self.now = 0.0

    def audience(self, index: ContentIndex) -> Audience:
        """The same object for as long as nothing changes."""
        with self._lock:
            if (revision := self._index.revision if self._index else -1) < index.revision:
                self._levels = with_columns(self._levels, index.size)
                self._totals = with_columns(self._totals, index.size)
                rows = index.changed_since(revision)
                rows = rows[rows < index.size]
                self._set(rows, tallies_of(self._tallies, index.hashes[rows].tolist()))
                self._index = index
            if not (self._latest and self._latest.index is index and self._latest.now == self.now):
                self._latest = Audience(index, self.now, self._levels, self._totals, self._cooccurrences)
            return self._latest

    def update(self, items: list[int], numbers: Array, now: float) -> None:
        """Call it once these tallies are committed."""
        with self._lock:
            self.now, self._latest = now, None
            if self._index:
                rows = self._index.rows_of(items)
                self._set(rows[rows >= 0], numbers[rows >= 0])

    def _set(self, rows: Rows, numbers: Array) -> None:
        times, totals, decayed = parts_of(numbers)
        self._totals[:, rows] = totals.T
        with np.errstate(divide="ignore"):
            self._levels[:, rows] = (np.log2(decayed) + times[:, None] / ALL_LIVES).T
