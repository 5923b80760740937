"""Runs every kernel once, so that no live event waits for one to be compiled or loaded."""

import numpy as np

from recsys_core.catalogue.features import Features
from recsys_core.counters.counting import add_changes
from recsys_core.readers.changes import count_changes
from recsys_core.readers.history import Action
from recsys_core.readers.observations import ManyObservations, Observer
from recsys_core.similarity.neighbours import Neighbours
from recsys_core.tags.searches import Searches
from recsys_core.text.terms import Terms
from recsys_core.text.vectors import pooled
from schemas.settings import Settings


def warm_up() -> None:
    neighbours = Neighbours(Settings(), Searches())
    features = Features("en", 0.0, labels=("a",), keywords=Terms.present(("a",)), vector=pooled([[1, 2]]))
    for id in "aba":
        neighbours.put(id, features)
    neighbours.refill_many([(0, features)])
    neighbours.index.start_scan(features, only=np.zeros(0, np.int32))
    observer = Observer(Settings().feedback.actions)
    observer.add([Action(0.0, "a", "view"), Action(1.0, "b", "view")])
    add_changes({}, {}, list(count_changes(0, ManyObservations.of([b""]), observer.observations())))
    for type in (np.float32, np.float64):
        neighbours.index.best(np.zeros(1, type), np.ones(1, bool), 1)
