"""Which items are read together. A batch rewrites each item once, so the work per read falls under load."""

from itertools import accumulate, pairwise

import numpy as np
from msgspec import Struct

from recsys_core import kernels
from recsys_core.counters.tallies import POPULAR_HALF_LIFE, ByItem
from recsys_core.kernels.shapes import Array
from recsys_core.text.terms import Terms

MOST_KEPT = 512  # for each item
_NOISE = 1e-5  # what subtracting in float32 may leave of a weight, relative to it
_ITEMS_AT_ONCE = 1_000


class Cooccurrences(Struct, frozen=True, array_like=True, gc=False):
    """The items most read together with one, with weights as they stood at a time."""

    at: float
    weights: Terms


_NONE = Cooccurrences(-1e12, Terms())


def add_pairs(table: ByItem[Cooccurrences], pairs: Array) -> None:
    pairs = pairs.take(np.lexsort((pairs["other"], pairs["item"])))
    starts = np.flatnonzero(np.diff(pairs["item"], prepend=~pairs["item"][:1]))
    bounds = np.append(starts, len(pairs))
    for first in range(0, len(starts), _ITEMS_AT_ONCE):
        some = bounds[first : first + _ITEMS_AT_ONCE + 1]
        _merge(table, pairs[some[0] : some[-1]], some - some[0])


def _merge(table: ByItem[Cooccurrences], pairs: Array, bounds: Array) -> None:
    items, life = pairs["item"][bounds[:-1]].tolist(), POPULAR_HALF_LIFE
    old = [table.get(item) or _NONE for item in items]
    old_at = np.array([one.at for one in old])
    at = np.maximum(old_at, np.maximum.reduceat(pairs["at"], bounds[:-1]))
    distances = pairs["distance"].astype(float)
    added = (
        np.sign(distances)
        / np.sqrt(np.abs(distances))
        * np.exp2((pairs["at"] - at.repeat(np.diff(bounds))) / life)
    )
    packed = [one.weights.packed_hashes for one in old]
    old_vectors = (
        np.frombuffer(bytearray().join(packed), np.uint64),
        np.frombuffer(bytearray().join(one.weights.packed_weights for one in old), np.float32),
        np.array([0, *accumulate(map(len, packed))]) // 8,
    )
    hashes, weights, ends = kernels.readers.merge_weights(
        old_vectors, np.exp2((old_at - at) / life), (pairs["other"].copy(), added, bounds), _NOISE, MOST_KEPT
    )
    all_hashes, all_weights = hashes.tobytes(), weights.tobytes()
    for item, time, (start, end) in zip(items, at.tolist(), pairwise(ends.tolist()), strict=True):
        table[item] = Cooccurrences(
            time, Terms(all_hashes[8 * start : 8 * end], all_weights[4 * start : 4 * end])
        )
        if start == end:
            del table[item]
