"""Readers who are folded a few actions at a time, against a plain computation on their whole history."""

import math
import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from pytest import approx

from recsys_core.counters.tallies import ALL_LIVES, POPULAR, TOTALS
from recsys_core.kernels.shapes import READ
from recsys_core.readers.changes import WINDOW, panel_key
from recsys_core.readers.folding import Folding
from recsys_core.readers.history import hash_of
from recsys_core.readers.observations import VISIT_GAP
from recsys_core.readers.store import ReaderStore
from recsys_core.text.terms import hashed
from schemas.times import DAY
from tests.support.events import NOW, did

READERS, ACTIONS = ["r0", "r1", "r2"], ["seen", "view", "view", "click", "like", "finish", "rate", "dismiss"]


def plain_observations(events, rules):
    """The time, item, outcome and weight of each, whether it is a show, and whether it is a first read."""

    def outcome(event):
        return (event["value"] - 1) / 4 if event["action"] == "rate" else rules[event["action"]].outcome

    visits, run, end = defaultdict(list), 0, -math.inf
    for event in events:
        if not event["session"]:
            run, end = run + (event["at"] - end > VISIT_GAP), event["at"]
        visits[event["session"] or run, event["item"]].append(event)
    counting = []
    for visit in visits.values():
        decisive = [event for event in visit if event["action"] in ("rate", "dismiss")]
        best = max(visit, key=lambda event: (event["action"] != "seen", outcome(event)))
        counting.append(decisive[-1] if decisive else best)
    read = set()
    for event in sorted(counting, key=lambda event: event["at"]):
        item, seen = hashed(event["item"]), event["action"] == "seen"
        if first := outcome(event) >= 0.5 and not seen and item not in read:
            read.add(item)
        yield event["at"], item, outcome(event), approx(rules[event["action"]].weight), seen, first


def plain_counts(readers):
    """As they stand at NOW."""
    tallies, together = defaultdict(lambda: [0.0] * (len(TOTALS) + len(ALL_LIVES))), Counter()
    for observations in readers:
        trail = []
        for at, item, outcome, _, seen, first in observations:
            decays, positive = [2 ** ((at - NOW) / life) for life in ALL_LIVES], outcome >= 0.5
            decayed = [decay * (first if span == POPULAR else positive) for span, decay in enumerate(decays)]
            added = [positive, first, not seen, outcome, seen, *decayed]
            tallies[item] = list(map(sum, zip(tallies[item], added, strict=True)))
            if first:
                for distance, other in enumerate(trail[::-1][:WINDOW], 1):
                    together[item, other] += decays[POPULAR] / math.sqrt(distance)
                    together[other, item] = together[item, other]
                trail.append(item)
    return tallies, together


@pytest.mark.parametrize("seed", range(10))
def test_small_batches_in_order_give_what_the_plain_computation_gives(site, monkeypatch, seed):
    rng, at, events = random.Random(seed), NOW - 3 * DAY, []
    for _ in range(300):
        at += rng.choice([1, 1, 5, 60, 60, 1500])
        reader, item, session = (
            rng.choice(READERS),
            str(rng.randrange(20)),
            rng.choice([None, None, "x", "y"]),
        )
        events.append(did(reader, item, rng.choice(ACTIONS), at, value=rng.randint(1, 5), session=session))
    merged, merge = [], Folding._merged
    monkeypatch.setattr(Folding, "_merged", lambda *given: merged.append(given[1]) or merge(*given))
    site.open()
    for start in range(0, len(events), size := rng.choice([1, 3, 8])):
        site.send(*events[start : start + size])
    assert len(merged) == len(READERS)  # only their first batches took the other path

    rules, stored = site.settings.feedback.actions, ReaderStore(site.worker.database).readers
    plain = {id: list(plain_observations([e for e in events if e["reader"] == id], rules)) for id in READERS}
    columns = ["at", "item", "outcome", "weight", "seen", "first"]
    assert {id: stored[hash_of(id)].observations[columns].tolist() for id in READERS} == plain

    (tallies, together), statistics = plain_counts(plain.values()), site.worker.statistics.store
    assert {item for item, _ in statistics.tallies.items()} == set(tallies)
    for item, tally in statistics.tallies.items():
        # Compared at the tally's own time, since the shortest span has decayed to nothing by NOW.
        decayed = [
            n * 2 ** ((NOW - tally.at) / life)
            for n, life in zip(tallies[item][len(TOTALS) :], ALL_LIVES, strict=True)
        ]
        assert tally.numbers == approx([*tallies[item][: len(TOTALS)], *decayed], abs=1e-9)
    assert {key: np.frombuffer(trail, READ).tolist() for key, trail in statistics.trails.items()} == {
        panel_key(hash_of(id)): [(item, at, outcome) for at, item, outcome, *_, first in plain[id] if first]
        for id in READERS
    }
    assert together and {
        (item, other): weight * 2 ** ((found.at - NOW) / ALL_LIVES[POPULAR])
        for item, found in statistics.cooccurrences.items()
        for other, weight in zip(found.weights.hashes.tolist(), found.weights.weights.tolist(), strict=True)
    } == approx(dict(together), rel=1e-4)
