"""How strongly readers link one item to others, by their whole histories and by what they read in a row."""

from typing import NamedTuple

import numpy as np

from recsys_core.counters.audience import Audience, cosines
from recsys_core.counters.panel import Graph
from recsys_core.counters.tallies import READERS
from recsys_core.kernels.shapes import Array
from recsys_core.similarity.arrays import Rows, Values

_LEAST_READERS = 3  # fewer could put an item into a public list, or be revealed by it
# News is linked by what is read in a row, and a catalogue that does not age by whole histories.
_NEAR_SHARE = 2 / 3
_MOST_HISTORIES = 400  # the panel is ordered by a hash, so an item's first readers are a fair sample
_NOISE = 0.05  # what sums in float32 may add to a co-occurrence


class SharedReaders(NamedTuple):
    rows: Rows
    counts: Array  # how many have read both, at least
    strengths: Values  # from 0 to 1


_NONE = SharedReaders(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0))


def is_read_enough(audience: Audience, row: int) -> bool:
    return bool(audience.totals[READERS, row] >= _LEAST_READERS)


def shared_readers(audience: Audience, panel: Graph, row: int) -> SharedReaders:
    """The rows that enough of this one's readers have read, among which it may be itself."""
    if not is_read_enough(audience, row):
        return _NONE
    size, bounds = audience.index.size, panel.by_item.bounds
    in_panel, scale = _in_histories(panel, row, size)
    _, near_rows, near_weights, near_cosines = audience.read_near(np.array([row]))
    # The panel of a large site lacks most readers. Each of them adds at most 1 to a co-occurrence.
    counts = in_panel.copy()
    counts[near_rows] = np.maximum(counts[near_rows], np.ceil(near_weights - _NOISE))
    rows = np.flatnonzero(counts >= _LEAST_READERS)
    near = np.zeros(size)
    near[near_rows] = near_cosines
    whole = cosines(in_panel[rows] * scale, _readers(bounds, np.array([row])), _readers(bounds, rows))
    trust = 1 - (_LEAST_READERS - 1) / counts[rows]
    strengths = trust * (_NEAR_SHARE * near[rows] + (1 - _NEAR_SHARE) * whole)
    return SharedReaders(rows, counts[rows], np.minimum(strengths, 1))


def _in_histories(panel: Graph, row: int, size: int) -> tuple[Array, float]:
    """For each row, how many of a sample of this one's readers have read it; and how many each stands for."""
    reads, (start, end) = panel.by_reader, panel.by_item.bounds.take([row, row + 1], mode="clip")
    readers = panel.by_item.readers[start:end][:_MOST_HISTORIES]
    spans = zip(reads.bounds[readers].tolist(), reads.bounds[readers + 1].tolist(), strict=True)
    rows = np.concatenate([reads.rows[:0], *(reads.rows[first:last] for first, last in spans)])
    return np.bincount(rows, minlength=size)[:size], max(1, (end - start) / _MOST_HISTORIES)


def _readers(bounds: Array, rows: Rows) -> Array:
    """In the panel. A row that is newer than its graph has none."""
    counts: Array = bounds.take(rows + 1, mode="clip") - bounds.take(rows, mode="clip")
    return counts
