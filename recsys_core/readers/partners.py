"""Which items are read together. Steps are gathered first, so an item is rewritten once for many."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from recsys_core.kernels.shapes import Array
from recsys_core.readers.counters import HALF_LIVES, POPULAR, Shelf
from recsys_core.readers.observations import Observations
from recsys_core.text.terms import Terms

# An item is read together with those up to this many steps away on a reader's trail; nearer counts more.
WINDOW = 12
MOST_PARTNERS = 512
_NOISE = 1e-5  # what subtracting in float32 may leave of a weight, relative to it

# A step pairs with the `reach` steps before it. A negative reach takes those pairs back.
STEP = np.dtype([("item", "<u8"), ("at", "<f8"), ("reach", "i1")])
Step = tuple[int, float, int]


class Partners(Struct, frozen=True, array_like=True):
    """The items most read together with one, with weights as they stood at a time."""

    at: float
    weights: Terms


def changed_steps(old: Observations, new: Observations) -> list[Step]:
    """What turns the pairs of one reader's old trail into those of the new."""
    trails = [
        [*zip(found["item"][first].tolist(), found["at"][first].tolist(), strict=True)]
        for found in (old, new)
        for first in [found["first"]]
    ]
    same = min(map(len, trails))
    if trails[0][:same] != trails[1][:same]:
        same = next(place for place, (a, b) in enumerate(zip(*trails, strict=False)) if a != b)
    start = max(0, same - WINDOW)
    return [
        (item, at, sign * min(place, WINDOW) if place >= same else 0)
        for trail, sign in zip(trails, (-1, 1), strict=True)
        if len(trail) > max(same, 1)
        for place, (item, at) in enumerate(trail[start:], start)
    ]


class Pairs:
    """Both directions of the pairs in some steps, by item."""

    def __init__(self, steps: Sequence[Step] | Array) -> None:
        given = np.array(steps, STEP)
        reach = np.abs(given["reach"]).astype(np.intp)
        later = np.repeat(np.arange(len(given)), reach)
        distance = np.arange(1, len(later) + 1) - np.repeat(reach.cumsum() - reach, reach)
        items = given["item"][np.concatenate([later, later - distance])]
        order = items.argsort()
        self._others = np.roll(items, len(later))[order]
        self._times = np.tile(given["at"][later], 2)[order]
        self._weights = np.tile(np.sign(given["reach"][later]) / np.sqrt(distance), 2)[order]
        self._items, starts = np.unique(items[order], return_index=True)
        self._bounds = [*starts.tolist(), len(items)]

    def merge_into(self, shelf: Shelf[Partners], after: int = -1) -> Iterator[int]:
        """Yield each item when it is done, in ascending order."""
        for place, item in enumerate(self._items.tolist()):
            if item > after:
                own = slice(self._bounds[place], self._bounds[place + 1])
                shelf[item] = merged = _merged(
                    shelf.get(item), self._others[own], self._times[own], self._weights[own]
                )
                if not merged.weights:
                    del shelf[item]
                yield item


def _merged(before: Partners | None, others: Array, times: Array, changes: Array) -> Partners:
    at, life = float(times.max()), HALF_LIVES[POPULAR]
    before = before or Partners(at, Terms())
    at = max(at, before.at)
    hashes = np.concatenate([before.weights.hashes, others])
    parts = np.concatenate(
        [before.weights.weights * 2 ** ((before.at - at) / life), changes * np.exp2((times - at) / life)]
    )
    order = hashes.argsort(kind="stable")
    hashes, parts = hashes[order], parts[order]
    starts = np.concatenate([[True], hashes[1:] != hashes[:-1]]).nonzero()[0]
    weights = np.add.reduceat(parts, starts)
    kept = (weights > _NOISE * np.add.reduceat(np.abs(parts), starts)).nonzero()[0]
    if len(kept) > MOST_PARTNERS:
        kept = np.sort(kept[np.argpartition(-weights[kept], MOST_PARTNERS)[:MOST_PARTNERS]])
    return Partners(at, Terms(hashes[starts[kept]].tobytes(), weights[kept].astype(np.float32).tobytes()))
