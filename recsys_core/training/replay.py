"""The readers of a snapshot, and the counters as they stood at any earlier time."""

import math
import random
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from recsys_core.feeds.candidates import Candidates
from recsys_core.feeds.taste import Taste
from recsys_core.models.model import Model
from recsys_core.pipeline.state import State
from recsys_core.readers.audience import Audience
from recsys_core.readers.history import Action, Choices
from recsys_core.readers.observations import Observations, Reader, is_positive, observe, settled
from recsys_core.readers.partners import Pairs, Step, changed_steps
from recsys_core.similarity.arrays import Mask, Rows

MOST_OBSERVATIONS = 2_000_000  # the latest; this bounds the time and memory of a training


@dataclass(frozen=True)
class Person:
    key: int
    actions: Sequence[Action]
    choices: Choices | None
    observations: Observations

    def choices_before(self, time: float) -> Choices | None:
        return self.choices if self.choices and self.choices.at < time else None


@dataclass(frozen=True)
class Question:
    """A reader at some moment, and the items that they went on to meet."""

    state: State
    audience: Audience
    taste: Taste
    context: str
    eligible: Mask
    rows: Rows
    outcomes: Observations

    def candidates(self, model: Model | None) -> Candidates:
        lists = self.state.neighbours.lists[self.context]
        return Candidates(self.audience, lists, self.taste, self.context, self.eligible, model)


def load_people(state: State) -> list[Person]:
    store, rules = state.store, state.settings.feedback.actions
    times = np.concatenate(
        [np.zeros(0), *(reader.observations["at"].copy() for _, reader in store.readers.items())]
    )
    start = (
        np.partition(times, -MOST_OBSERVATIONS)[-MOST_OBSERVATIONS]
        if len(times) > MOST_OBSERVATIONS
        else -math.inf
    )
    people = []
    for id, history in store.histories.items():
        if actions := [action for action in history.actions if action.at >= start]:
            observations = settled(observe(actions, rules), store.feedback_clock.value)
            people.append(Person(store.readers[id].key, actions, history.choices, observations))
    return people


class Replay:
    """Moves forward in time through the same functions that count live events."""

    def __init__(self, state: State, people: Sequence[Person]) -> None:
        self._state, self._people = state, people
        self._audience = Audience(state.index, {}, {}, -math.inf)
        self._nothing = observe([], {})
        self._counted = [(0, self._nothing)] * len(people)
        self._random = random.Random(0)

    def questions(self, start: float, end: float, most: int) -> Iterator[Question]:
        """Readers as they were just before `start`, who took up something new between then and `end`."""
        self._advance(start)
        index = self._state.index
        existing = (index.dates[: index.size] < start) | (
            self._audience.totals(np.arange(index.size))[:, 1] > 0
        )
        for place in self._random.sample(range(len(self._people)), len(self._people)):
            person, before = self._people[place], self._counted[place][1]
            later = person.observations[slice(*person.observations["at"].searchsorted([start, end]))]
            rows = index.rows_of(later["item"].tolist())
            liked = rows[(rows >= 0) & is_positive(later)].tolist()
            contexts = [context for row in liked if existing[row] for context in index.contexts_of(row)]
            if not contexts:
                continue
            taste = Taste(Reader(person.key, person.choices_before(start), before.tobytes()), index)
            context = self._random.choice(contexts)
            eligible = taste.eligible(context, None) & existing
            met = (rows >= 0) & eligible[rows]
            if taste.known and is_positive(later[met]).any():
                yield Question(self._state, self._audience, taste, context, eligible, rows[met], later[met])
                if not (most := most - 1):
                    return

    def _advance(self, time: float) -> None:
        steps: list[Step] = []
        for place, person in enumerate(self._people):
            counted, old = self._counted[place]
            if (known := bisect_left(person.actions, time, key=attrgetter("at"))) > counted:
                new = observe(person.actions[:known], self._state.settings.feedback.actions)
                self._audience.now = max(self._audience.now, person.actions[known - 1].at)
                self._audience.replace(old, new)
                self._counted[place] = known, new
                steps += changed_steps(old, new)
        for _ in Pairs(steps).merge_into(self._audience.partners):
            pass
