"""The readers of a snapshot, and the counters as they stood at any earlier time."""

import math
import random
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from recsys_core.content.catalogue import Catalogue
from recsys_core.counters.audience import Audience, Popularity
from recsys_core.counters.cooccurrence import Cooccurrences
from recsys_core.counters.counting import add_changes
from recsys_core.counters.tallies import Tally
from recsys_core.feeds.candidates import Candidates, View
from recsys_core.feeds.taste import Taste
from recsys_core.models.model import Model
from recsys_core.readers.changes import count_changes
from recsys_core.readers.history import Action, Choices
from recsys_core.readers.observations import (
    ManyObservations,
    Observations,
    Observer,
    is_positive,
    observe,
    settled,
)
from recsys_core.readers.store import Reader, ReaderStore
from recsys_core.similarity.arrays import Mask, Rows
from schemas.settings import Settings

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

    catalogue: Catalogue
    audience: Audience
    taste: Taste
    context: str
    eligible: Mask
    rows: Rows
    outcomes: Observations

    def candidates(self, model: Model | None) -> Candidates:
        return Candidates(View(self.catalogue, self.audience, model), self.taste, self.context, self.eligible)


def load_people(store: ReaderStore, settings: Settings) -> list[Person]:
    rules = settings.feedback.actions
    times = np.concatenate(
        [np.zeros(0), *(reader.observations["at"].copy() for _, reader in store.readers.items())]
    )
    start = (
        np.partition(times, -MOST_OBSERVATIONS)[-MOST_OBSERVATIONS]
        if len(times) > MOST_OBSERVATIONS
        else -math.inf
    )
    people, newest = [], times.max(initial=0)
    for reader, history in store.histories():
        if actions := [action for action in history.actions if action.at >= start]:
            observations = settled(observe(actions, rules), newest)
            people.append(Person(reader.key, actions, history.choices, observations))
    return sorted(people, key=lambda person: person.actions[0].at)


class Replay:
    """Moves forward in time through the same functions that count live events."""

    def __init__(self, catalogue: Catalogue, people: Sequence[Person]) -> None:
        self._catalogue, self._people = catalogue, people
        self._tallies, self._cooccurrences = dict[int, Tally](), dict[int, Cooccurrences]()
        self._counted = [(0, b"")] * len(people)  # how many actions, and their observations
        self._now = -math.inf
        self._random = random.Random(0)

    def questions(self, start: float, end: float, most: int) -> Iterator[Question]:
        """Readers as they were just before `start`, who took up something new between then and `end`."""
        audience, index = self._advance(start), self._catalogue.index
        existing = (index.dates[: index.size] < start) | (audience.totals[: index.size, 1] > 0)
        for place in self._random.sample(range(len(self._people)), len(self._people)):
            person, before = self._people[place], self._counted[place][1]
            later = person.observations[slice(*person.observations["at"].searchsorted([start, end]))]
            rows = index.rows_of(later["item"].tolist())
            liked = rows[(rows >= 0) & is_positive(later)].tolist()
            contexts = [context for row in liked if existing[row] for context in index.contexts_of(row)]
            if not contexts:
                continue
            taste = Taste(Reader("", person.key, person.choices_before(start), before), index)
            context = self._random.choice(contexts)
            eligible = taste.eligible(context, None) & existing
            met = (rows >= 0) & eligible[rows]
            if taste.known and is_positive(later[met]).any():
                yield Question(self._catalogue, audience, taste, context, eligible, rows[met], later[met])
                if not (most := most - 1):
                    return

    def _advance(self, time: float) -> Audience:
        observer, moved = Observer(self._catalogue.settings.feedback.actions), dict[int, int]()
        for place, person in enumerate(self._people):
            if (known := bisect_left(person.actions, time, key=attrgetter("at"))) > self._counted[place][0]:
                observer.add(person.actions[:known])
                self._now, moved[place] = max(self._now, person.actions[known - 1].at), known
        old, new = ManyObservations.of([self._counted[place][1] for place in moved]), observer.observations()
        add_changes(self._tallies, self._cooccurrences, list(count_changes(0, old, new)))
        for (place, known), packed in zip(moved.items(), new.packed(), strict=True):
            self._counted[place] = known, packed
        popularity = Popularity(self._tallies, self._cooccurrences)
        popularity.now = self._now
        return popularity.audience(self._catalogue.index)
