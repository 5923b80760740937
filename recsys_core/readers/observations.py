"""From readers' actions to observations: one for each item in each visit."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from recsys_core import kernels
from recsys_core.kernels.shapes import OBSERVATION, POSITIVE, Array
from recsys_core.readers.history import Action
from recsys_core.text.terms import hashed
from schemas.reader_events import DISMISS, RATE, SEEN
from schemas.settings import ActionRule

VISIT_GAP = 30 * 60

Observations = NDArray[Any]  # of OBSERVATION, oldest first
_Row = tuple[int, float, float, float, int, bool, bool, bool]


class Run(Struct, frozen=True, array_like=True, gc=False):
    """A reader's latest run of actions without a session, which counts as a visit."""

    number: int = 0
    end: float = -math.inf

    def after(self, action: Action) -> "Run":
        return self if action.session else Run(self.number + (action.at - self.end > VISIT_GAP), action.at)


NO_RUN = Run()


class ManyObservations(NamedTuple):
    """Those of several readers, end to end."""

    rows: Observations
    bounds: Array

    @classmethod
    def of(cls, packed: Sequence[bytes]) -> Self:
        bounds = np.array([0, *accumulate(map(len, packed))]) // OBSERVATION.itemsize
        return cls(np.frombuffer(bytearray().join(packed), OBSERVATION), bounds)

    def packed(self) -> list[bytes]:
        whole = self.rows.tobytes()
        return [whole[start:end] for start, end in pairwise((self.bounds * OBSERVATION.itemsize).tolist())]

    def trails(self) -> "ManyObservations":
        places = np.flatnonzero(self.rows["first"])
        return ManyObservations(self.rows.take(places), places.searchsorted(self.bounds))


class Observer:
    """Gathers readers' later actions, and then extends the observations of all at once."""

    def __init__(self, rules: Mapping[str, ActionRule]) -> None:
        self._rules, self._earlier, self._rows, self._bounds = rules, list[bytes](), list[_Row](), [0]

    def add(self, actions: Iterable[Action], earlier: bytes = b"", run: Run = NO_RUN) -> Run:
        for action in actions:
            run, kind = run.after(action), action.action
            if rule := self._rules.get(kind):  # the settings may no longer have it
                outcome = outcome_of(action, rule)
                visit = hashed(action.session) >> 32 | 1 << 31 if action.session else run.number
                flags = kind == SEEN, kind in (RATE, DISMISS), False
                self._rows.append((hashed(action.item), action.at, outcome, rule.weight, visit, *flags))
        self._earlier.append(earlier)
        self._bounds.append(len(self._rows))
        return run

    def observations(self) -> ManyObservations:
        actions = np.array(self._rows, OBSERVATION), np.array(self._bounds)
        return ManyObservations(*kernels.readers.observe(*ManyObservations.of(self._earlier), *actions))


def outcome_of(action: Action, rule: ActionRule) -> float:
    return ((action.value or 1) - 1) / 4 if action.action == RATE else rule.outcome


def observe(actions: Iterable[Action], rules: Mapping[str, ActionRule]) -> Observations:
    observer = Observer(rules)
    observer.add(actions)
    return observer.observations().rows


def with_visits(actions: Iterable[Action]) -> Iterator[tuple[str | int, Action]]:
    """Each action with its session or, without one, the number of its run."""
    run = NO_RUN
    for action in actions:
        run = run.after(action)
        yield action.session or run.number, action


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
