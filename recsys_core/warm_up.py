"""Runs every kernel once, so that no live event waits for one to be compiled or loaded."""

import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from recsys_core.catalogue.features import Features
from recsys_core.catalogue.link_terms import Links, link_terms
from recsys_core.catalogue.record import Fields
from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.counters.audience import Popularity
from recsys_core.counters.counting import add_changes
from recsys_core.counters.panel import graph_of
from recsys_core.feeds.ranking import feeds
from recsys_core.feeds.view import View
from recsys_core.readers.changes import count_changes
from recsys_core.readers.history import Action
from recsys_core.readers.observations import ManyObservations, Observer
from recsys_core.readers.store import Reader
from recsys_core.search.ranking import matches
from recsys_core.search.terms import Searchable, terms_of
from recsys_core.store.database import Database
from recsys_core.store.tables import Transaction
from recsys_core.text.rarity import Rarities
from recsys_core.text.term_vectors import TermVector
from recsys_core.text.vectors import pooled
from recsys_core.text.words import Wording, count_words
from schemas.settings import DEFAULT_CONTEXT, Settings


def warm_up() -> None:
    with TemporaryDirectory() as folder, closing(Database(Path(folder), small=True)) as database:
        live = LiveCatalogue(Transaction(database), Settings(), time.time)
        features = Features(
            "en", 0.0, labels=("a",), keywords=TermVector.present({1}), vector=pooled([[1, 2]])
        )
        for id in "aba":
            live.neighbours.put(id, features)
        live.index.terms.linked_from_one(Links(), link_terms(Fields(links=("/a",))))
        Rarities().keywords(count_words(Wording("en", ["a"], "")))
        live.neighbours.refill_many([(0, features)])
        live.index.start_scan(features, only=np.zeros(0, np.int32))
        live.languages["en"] += 1
        live.search.put(0, terms_of(Searchable("en", "a", "", "")))
        matches(live, "a", None, np.ones(live.index.size, bool))

        observer = Observer(Settings().feedback.actions)
        observer.add([Action(0.0, "a", "view"), Action(1.0, "c", "view")])
        observations, catalogue = observer.observations(), live.snapshot()
        add_changes({}, {}, list(count_changes(0, ManyObservations.of([b""]), observations)))
        view = View(
            catalogue, Popularity({}, {}).audience(catalogue.index), graph_of({}, catalogue.index), None
        )
        feeds(view, [Reader(packed=observations.packed()[0])], DEFAULT_CONTEXT, None, 1)
