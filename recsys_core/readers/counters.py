"""Counters over all readers. They get a reader's new observations minus the old, so all can be undone."""

from typing import Protocol, TypeVar

from msgspec import Struct

from recsys_core.readers.observations import POSITIVE, Observations
from schemas.times import DAY

# Trending counts positive observations. The other counts are of readers, each at their first.
HALF_LIVES = (DAY / 2, DAY / 12, 3 * DAY, 60 * DAY)
TRENDING, POPULAR = 0, 3

_TRACE = 1e-300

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


def retally(tallies: Shelf[Tally], old: Observations, new: Observations) -> list[int]:
    """Count one reader's new observations in place of their old ones. Return the items concerned."""
    if new.tobytes().startswith(old.tobytes()):  # most often they were only added to
        old, new = old[:0], new[len(old) :]
    changes: dict[tuple[int, float, float, bool], int] = {}
    for observations, sign in ((old, -1), (new, 1)):
        for item, at, outcome, _, seen, first in observations.tolist():
            if not seen:
                changes[item, at, outcome, first] = changes.get((item, at, outcome, first), 0) + sign
    touched: dict[int, Tally] = {}
    for (item, at, outcome, first), times in changes.items():
        if times:
            tally = touched.get(item) or tallies.get(item) or Tally(at, [0.0] * len(HALF_LIVES))
            tally.add(at, outcome, first, times)
            touched[item] = tally
    for item, tally in touched.items():
        tally.settle()
        tallies[item] = tally
        if not tally.observed:
            del tallies[item]
    return list(touched)
