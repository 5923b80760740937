"""The readers of a snapshot, and the counters as they stood at any earlier time."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from recsys_core.content.catalogue import Catalogue
from recsys_core.counters.audience import Popularity
from recsys_core.counters.cooccurrence import Cooccurrences, add_pairs
from recsys_core.counters.panel import graph_of
from recsys_core.counters.tallies import OBSERVED, Tally, add_counts, tallies_of
from recsys_core.feeds.view import View
from recsys_core.readers.changes import differences, packed_trails, panel_key, panel_limit
from recsys_core.readers.history import Action, Choices, hash_of
from recsys_core.readers.observations import ManyObservations, Observations, Observer, observe, settled
from recsys_core.readers.store import Reader, ReaderStore
from schemas.settings import Settings

MOST_OBSERVATIONS = 2_000_000  # the latest; this bounds the time and memory of a training


@dataclass(frozen=True)
class Person:
    id: str
    key: int
    actions: Sequence[Action]
    choices: Choices | None
    observations: Observations

    def choices_before(self, time: float) -> Choices | None:
        return self.choices if self.choices and self.choices.at < time else None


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
            people.append(Person(reader.id, reader.key, actions, history.choices, observations))
    return sorted(people, key=lambda person: (person.actions[0].at, person.id))


class Replay:
    """Moves forward in time through the same functions that count live events."""

    def __init__(self, catalogue: Catalogue, people: Sequence[Person]) -> None:
        self.catalogue, self.people = catalogue, people
        self._tallies, self._cooccurrences = dict[int, Tally](), dict[int, Cooccurrences]()
        self._popularity = Popularity(self._tallies, self._cooccurrences)
        self._readers = [Reader(person.id, person.key) for person in people]
        # Every action by its time, with its reader's number.
        times = np.array([action.at for person in people for action in person.actions])
        numbers = np.arange(len(people)).repeat([len(person.actions) for person in people])
        self._times, self._numbers, self._done = np.sort(times), numbers[times.argsort()], 0
        trails = packed_trails(ManyObservations.of([person.observations.tobytes() for person in people]))
        keyed = {
            panel_key(hash_of(one.id)): trail for one, trail in zip(people, trails, strict=True) if trail
        }
        limit = panel_limit(len(keyed))
        self._panel = graph_of({key: trail for key, trail in keyed.items() if key < limit}, catalogue.index)

    def view_before(self, time: float) -> View:
        """The times must not go back. It holds until the next call."""
        self._advance(time)
        audience = self._popularity.audience(index := self.catalogue.index)
        existing = (index.dates[: index.size] < time) | (audience.totals[OBSERVED, : index.size] > 0)
        return View(self.catalogue, audience, self._panel._replace(until=audience.now), None, existing)

    def reader(self, number: int, time: float) -> Reader:
        """Call it once the replay stands at that time."""
        self._readers[number].choices = self.people[number].choices_before(time)
        return self._readers[number]

    def _advance(self, time: float) -> None:
        """Count every action before that time."""
        end = int(self._times.searchsorted(time))
        if end <= self._done:
            return
        numbers, self._done = set(self._numbers[self._done : end].tolist()), end
        observer, readers = (
            Observer(self.catalogue.settings.feedback.actions),
            [self._readers[n] for n in numbers],
        )
        for number, reader in zip(numbers, readers, strict=True):
            actions = self.people[number].actions
            known = bisect_left(actions, time, key=attrgetter("at"))
            reader.run, reader.actions = (
                observer.add(actions[reader.actions : known], reader.packed, reader.run),
                known,
            )
        old, new = ManyObservations.of([reader.packed for reader in readers]), observer.observations()
        for reader, packed in zip(readers, new.packed(), strict=True):
            reader.packed = packed
        counts, pairs = differences(old, new)
        if len(counts):
            add_counts(self._tallies, counts)
        if len(pairs):
            add_pairs(self._cooccurrences, pairs)
        items = np.unique(counts["item"]).tolist()
        self._popularity.update(items, tallies_of(self._tallies, items), float(self._times[end - 1]))
