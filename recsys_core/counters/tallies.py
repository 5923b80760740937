"""How much each item is read, over four spans of time."""

from typing import Protocol, TypeVar

import numpy as np
from msgspec import Struct

from recsys_core.kernels.shapes import POSITIVE, Array
from schemas.times import DAY

# Trending counts positive observations. The other counts are of readers, each at their first.
HALF_LIVES = (DAY / 2, DAY / 12, 3 * DAY, 60 * DAY)
TRENDING, POPULAR = 0, 3

_LIVES = np.array(HALF_LIVES)
_TRACE = 1e-300

V = TypeVar("V")


class ByItem(Protocol[V]):
    """A mapping from an item's hash: a table of the store, or a dictionary in training."""

    def get(self, key: int, /) -> V | None: ...

    def __setitem__(self, key: int, value: V, /) -> None: ...

    def __delitem__(self, key: int, /) -> None: ...


class Tally(Struct, array_like=True, gc=False):
    at: float
    decayed: tuple[float, ...]  # as they stood then
    positives: int = 0
    observed: int = 0  # shows aside
    outcomes: float = 0.0


_NO_TALLY = Tally(-1e12, (0.0,) * len(HALF_LIVES))


def tallies_of(tallies: ByItem[Tally], items: list[int]) -> Array:
    """A row for each item: the time, the three totals, and the decayed counts."""
    found = (tallies.get(item) or _NO_TALLY for item in items)
    rows = [(tally.at, tally.positives, tally.observed, tally.outcomes, *tally.decayed) for tally in found]
    return np.array(rows).reshape(len(items), 4 + len(HALF_LIVES))


def add_counts(tallies: ByItem[Tally], counts: Array) -> None:
    items, places = np.unique(counts["item"], return_inverse=True)
    old, times, positive = tallies_of(tallies, items.tolist()), counts["times"], counts["outcome"] >= POSITIVE
    at = old[:, 0].copy()
    np.maximum.at(at, places[positive], counts["at"][positive])

    def summed(weights: Array) -> Array:
        return np.bincount(places, weights * times, len(items))

    totals = old[:, 1:4].T + np.array([*map(summed, (positive, np.ones(len(times)), counts["outcome"]))])
    decayed = old[:, 4:] * np.exp2((old[:, :1] - at[:, None]) / _LIVES)
    ages = np.maximum(at[places] - counts["at"], 0)
    for span, life in enumerate(HALF_LIVES):
        decayed[:, span] += summed(
            (positive if span == TRENDING else counts["first"]) * np.exp2(-ages / life)
        )
    # Subtracting leaves rounding errors, which may stand for nothing or hide a much older count.
    decayed = np.maximum(decayed, _TRACE) * (totals[0] > 0)[:, None]
    for item, time, spans, positives, observed, outcomes in zip(
        items.tolist(), at.tolist(), decayed.tolist(), *totals.tolist(), strict=True
    ):
        tallies[item] = Tally(time, tuple(spans), round(positives), round(observed), outcomes)
        if observed <= 0:
            del tallies[item]
