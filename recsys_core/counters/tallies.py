"""How much each item is read, over several spans of time."""

from typing import Protocol, TypeVar

import numpy as np
from msgspec import Struct

from recsys_core.kernels.shapes import POSITIVE, SHOWN, Array
from schemas.times import DAY, HOUR

# Positive observations are counted under each of these half-lives.
HALF_LIVES = np.array([HOUR / 4, HOUR, 4 * HOUR, 12 * HOUR, DAY, 3 * DAY, 7 * DAY, 20 * DAY, 60 * DAY])
# One more count is of readers, each at their first.
POPULAR, POPULAR_HALF_LIFE = len(HALF_LIVES), 60 * DAY
ALL_LIVES = np.append(HALF_LIVES, POPULAR_HALF_LIFE)
# The totals, which do not decay. `OBSERVED` leaves shows aside, and `SHOWS` has those that led to nothing.
POSITIVES, READERS, OBSERVED, OUTCOMES, SHOWS = TOTALS = range(5)

_TRACE = 1e-300

V = TypeVar("V")


class ByItem(Protocol[V]):
    """A mapping from an item's hash: a table of the store, or a dictionary in training."""

    def get(self, key: int, /) -> V | None: ...

    def __setitem__(self, key: int, value: V, /) -> None: ...

    def __delitem__(self, key: int, /) -> None: ...


class Tally(Struct, array_like=True, gc=False):
    at: float
    numbers: list[float]  # the totals, and then the decayed counts as they stood at that time


_NO_TALLY = Tally(-1e12, [0.0] * (len(TOTALS) + len(ALL_LIVES)))


def tallies_of(tallies: ByItem[Tally], items: list[int]) -> Array:
    """A row for each item: the time, the totals, and the decayed counts."""
    found = (tallies.get(item) or _NO_TALLY for item in items)
    # One of an earlier format is shorter, and waits for the recount.
    found = (tally if len(tally.numbers) == len(_NO_TALLY.numbers) else _NO_TALLY for tally in found)
    rows = [(tally.at, *tally.numbers) for tally in found]
    return np.array(rows).reshape(len(items), 1 + len(_NO_TALLY.numbers))


def parts_of(rows: Array) -> tuple[Array, Array, Array]:
    """The times, the totals and the decayed counts in what `tallies_of` gives."""
    return rows[:, 0], rows[:, 1 : 1 + len(TOTALS)], rows[:, 1 + len(TOTALS) :]


def add_counts(tallies: ByItem[Tally], counts: Array) -> None:
    items, places = np.unique(counts["item"], return_inverse=True)
    old_at, totals, decayed = parts_of(tallies_of(tallies, items.tolist()))
    outcomes, first = counts["outcome"], counts["first"]
    at, positive, shown = old_at.copy(), outcomes >= POSITIVE, outcomes == SHOWN
    np.maximum.at(at, places[positive], counts["at"][positive])

    weights = np.exp2(np.minimum(counts["at"] - at[places], 0) / ALL_LIVES[:, None]) * positive
    weights[POPULAR] *= first
    added = np.vstack([positive, first, ~shown, outcomes * ~shown, shown, weights]) * counts["times"]
    numbers = np.hstack([totals, decayed * np.exp2((old_at - at)[:, None] / ALL_LIVES)])
    numbers += np.array([np.bincount(places, line, len(items)) for line in added]).T
    # Subtracting leaves rounding errors, which may stand for nothing or hide a much older count.
    decayed = numbers[:, len(TOTALS) :]
    decayed[:] = np.maximum(decayed, _TRACE) * (numbers[:, [POSITIVES]] > 0)
    for item, time, own in zip(items.tolist(), at.tolist(), numbers.tolist(), strict=True):
        tallies[item] = Tally(time, own)
        if own[OBSERVED] + own[SHOWS] <= 0:
            del tallies[item]
