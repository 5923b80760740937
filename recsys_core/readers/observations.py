"""From a reader's actions to observations: one for each item in each visit."""

import math
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from recsys_core.readers.history import Action, Choices
from recsys_core.text.terms import hashed
from schemas.reader_events import DISMISS, RATE, SEEN
from schemas.settings import ActionRule

VISIT_GAP = 30 * 60
POSITIVE = 0.5

OBSERVATION = np.dtype(
    [
        ("item", "<u8"),  # the hash of its id
        ("at", "<f8"),
        ("outcome", "<f4"),
        ("weight", "<f4"),
        ("seen", "?"),  # only shown
        ("first", "?"),  # the reader's first positive one of this item
    ]
)
Observations = NDArray[Any]  # of OBSERVATION, oldest first


class Reader(Struct, frozen=True):
    """A reader as the counters have counted them, which is also all that their feed needs."""

    # Models know a reader only by this random number. An erase drops it, which masks them in all at once.
    key: int = 0
    choices: Choices | None = None
    packed: bytes = b""
    languages: tuple[str, ...] = ()  # of what they have read, which may be hidden by now

    @property
    def observations(self) -> Observations:
        return np.frombuffer(self.packed, OBSERVATION)


def with_visits(actions: Iterable[Action]) -> Iterator[tuple[str | int, Action]]:
    """Each action with its session or, without one, the number of its run of actions."""
    run, last = 0, -math.inf
    for action in actions:
        if action.session is None:
            run, last = run + (action.at - last > VISIT_GAP), action.at
        yield action.session or run, action


def observe(actions: Iterable[Action], rules: Mapping[str, ActionRule]) -> Observations:
    """The latest rating or dismissal of a visit counts, else its first action with the highest outcome."""
    chosen: dict[tuple[str | int, str], tuple[float, Action, float, float]] = {}
    for visit, action in with_visits(actions):
        if not (rule := rules.get(action.action)):  # the settings no longer have it
            continue
        outcome = ((action.value or 1) - 1) / 4 if action.action == RATE else rule.outcome
        rank = math.inf if action.action in (RATE, DISMISS) else -1 if action.action == SEEN else outcome
        place = (visit, action.item)
        if place not in chosen or rank == math.inf or rank > chosen[place][0]:
            chosen[place] = rank, action, outcome, rule.weight
    found = [
        (action.at, hashed(action.item), outcome, weight, action.action == SEEN)
        for _, action, outcome, weight in chosen.values()
    ]
    found.sort(key=itemgetter(0, 1))
    observations, read = [], set()
    for at, item, outcome, weight, seen in found:
        first = outcome >= POSITIVE and not seen and item not in read
        observations.append((item, at, outcome, weight, seen, first))
        if first:
            read.add(item)
    return np.array(observations, OBSERVATION)


def settled(observations: Observations, now: float) -> Observations:
    """Without the shows that the reader may yet act on."""
    kept: Observations = observations[~observations["seen"] | (observations["at"] + VISIT_GAP <= now)]
    return kept


def is_positive(observations: Observations) -> NDArray[np.bool_]:
    positive: NDArray[np.bool_] = (observations["outcome"] >= POSITIVE) & ~observations["seen"]
    return positive


def trail(observations: Observations) -> Observations:
    """The first positive observation of each item, oldest first."""
    first: Observations = observations[observations["first"]]
    return first
