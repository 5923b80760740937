"""Counters over all readers. They get a reader's new observations minus the old, so all can be undone."""

from collections import Counter
from typing import Protocol, TypeVar

import numpy as np
from msgspec import Struct

from recsys_core.readers.observations import POSITIVE, Observations, trail
from recsys_core.text.terms import Terms
from schemas.times import DAY

# Trending counts positive observations. The other counts are of readers, each at their first.
HALF_LIVES = (DAY / 2, DAY / 12, 3 * DAY, 60 * DAY)
TRENDING, POPULAR = 0, 3

# An item is read together with those up to this many steps away on a reader's trail; nearer counts more.
WINDOW = 12
MOST_PARTNERS = 512
_TRACE = 1e-300
_NOISE = 1e-5  # what subtracting in float32 may leave of a weight, relative to it

V = TypeVar("V")


class Shelf(Protocol[V]):
    """Values by an item's hash: a table of the store, or a dictionary in training."""

    def get(self, key: int, /) -> V | None: ...

    def __setitem__(self, key: int, value: V, /) -> None: ...

    def __delitem__(self, key: int, /) -> None: ...


class Tally(Struct, array_like=True):
    at: float
    decayed: list[float]  # as they stood then
    positives: int = 0
    observed: int = 0  # shows aside
    outcomes: float = 0.0

    def add(self, at: float, outcome: float, first: bool, times: int) -> None:
        self.observed += times
        self.outcomes += times * outcome
        if outcome >= POSITIVE:
            latest, counted = max(self.at, at), (True, first, first, first)
            self.positives += times
            for place, life in enumerate(HALF_LIVES):
                before = self.decayed[place] * 2 ** ((self.at - latest) / life)
                change = counted[place] * times * 2 ** ((at - latest) / life)
                self.decayed[place] = before + change
            self.at = latest

    def settle(self) -> None:
        """Subtracting leaves rounding errors, which may stand for nothing or hide a much older count."""
        self.decayed = [max(_TRACE, value) if self.positives else 0.0 for value in self.decayed]


class Partners(Struct, frozen=True, array_like=True):
    """The items most read together with one, with weights as they stood at a time."""

    at: float
    weights: Terms


class Counters:
    def __init__(self, tallies: Shelf[Tally], partners: Shelf[Partners]) -> None:
        self.tallies, self.partners = tallies, partners

    def replace(self, old: Observations, new: Observations) -> set[int]:
        """Count one reader's new observations in place of their old ones. Return the items concerned."""
        return self._retally(*_from_first_difference(old, new)) | self._repair_partners(
            trail(old), trail(new)
        )

    def _retally(self, old: Observations, new: Observations) -> set[int]:
        changes: Counter[tuple[int, float, float, bool]] = Counter()
        for observations, sign in ((old, -1), (new, 1)):
            for observation in observations[~observations["seen"]][
                ["item", "at", "outcome", "first"]
            ].tolist():
                changes[observation] += sign
        touched: dict[int, Tally] = {}
        for (item, at, outcome, first), times in changes.items():
            if times:
                tally = touched.get(item) or self.tallies.get(item) or Tally(at, [0.0] * len(HALF_LIVES))
                tally.add(at, outcome, first, times)
                touched[item] = tally
        for item, tally in touched.items():
            tally.settle()
            self.tallies[item] = tally
            if not tally.observed:
                del self.tallies[item]
        return set(touched)

    def _repair_partners(self, old: Observations, new: Observations) -> set[int]:
        same = len(old) - len(_from_first_difference(old[["item", "at"]], new[["item", "at"]])[0])
        pairs = np.concatenate([_pairs(old, same, -1), _pairs(new, same, 1)])
        pairs = pairs[pairs["item"].argsort()]
        items, starts = np.unique(pairs["item"], return_index=True)
        for item, own in zip(items.tolist(), np.split(pairs, starts)[1:], strict=True):
            self._add_pairs(item, own)
        return set(items.tolist())

    def _add_pairs(self, item: int, pairs: Observations) -> None:
        at, life = float(pairs["at"].max()), HALF_LIVES[POPULAR]
        before = self.partners.get(item) or Partners(at, Terms())
        at = max(at, before.at)
        hashes, places = np.unique(
            np.concatenate([before.weights.hashes, pairs["other"]]), return_inverse=True
        )
        parts = np.concatenate(
            [
                before.weights.weights * 2 ** ((before.at - at) / life),
                pairs["weight"] * np.exp2((pairs["at"] - at) / life),
            ]
        )
        weights = np.bincount(places, parts)
        kept = np.flatnonzero(weights > _NOISE * np.bincount(places, np.abs(parts)))
        if len(kept) > MOST_PARTNERS:
            kept = kept[np.argpartition(-weights[kept], MOST_PARTNERS)[:MOST_PARTNERS]]
        self.partners[item] = Partners(at, Terms.of(hashes[kept], weights[kept]))
        if not len(kept):
            del self.partners[item]


_PAIR = np.dtype([("item", "u8"), ("other", "u8"), ("at", "f8"), ("weight", "f8")])


def _pairs(steps: Observations, start: int, sign: int) -> Observations:
    """Both directions of each pair whose later item is at `start` or after it on the trail."""
    later, distance = (grid.ravel() for grid in np.mgrid[start : len(steps), 1 : WINDOW + 1])
    later, distance = later[later >= distance], distance[later >= distance]
    pairs = np.empty((2, len(later)), _PAIR)
    pairs["item"] = steps["item"][later], steps["item"][later - distance]
    pairs["other"] = pairs["item"][::-1]
    pairs["at"], pairs["weight"] = steps["at"][later], sign / np.sqrt(distance)
    return pairs.ravel()


def _from_first_difference(old: Observations, new: Observations) -> tuple[Observations, Observations]:
    shared = min(len(old), len(new))
    differences = np.flatnonzero(old[:shared] != new[:shared])
    start = differences[0] if len(differences) else shared
    return old[start:], new[start:]
