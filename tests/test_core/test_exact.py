"""The incremental lists against the plain computation, on seeded random streams."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

from recsys_core.similarity import plain, postings
from recsys_core.similarity.lists import PackedList
from recsys_core.text.terms import Terms
from tests.support.events import BY_LABELS, NOW, context, publish, tagged, unpublish
from tests.support.random_events import random_event, random_events, random_settings


@pytest.mark.parametrize("seed", range(12))
def test_lists_are_exact_after_every_event(site, seed):
    rng = random.Random(seed)
    site.open(random_settings(rng))
    for event in random_events(rng, 180, ids=30):
        site.send(event)
        assert site.faults() == []


@pytest.mark.parametrize("seed", range(40))
def test_lists_end_exact_whatever_interrupts_the_work(site, seed):
    rng = random.Random(seed)
    site.open(random_settings(rng))

    def events():
        return [random_event(rng, 40, NOW - rng.randrange(1000)) for _ in range(rng.choice([1, 3, 30]))]

    def work():
        for _ in range(rng.choice([1, 10, 60])):
            site.step()

    def crash_within_a_slice():
        for _ in range(rng.randrange(20)):
            site.worker.upkeep._step()
        site.restart()

    actions = [
        lambda: site.accept(*events()),
        lambda: site.take_in(*events()),
        lambda: site.import_part(events()),
        lambda: setattr(site, "now", site.now + 9),
        lambda: site.open(random_settings(rng)),
        crash_within_a_slice,
        work,
    ]
    for _ in range(3):
        for action in rng.choices(actions, [1, 3, 2, 1, 0.5, 1, 6], k=25):
            action()
        site.send()
        assert site.status().idle and site.faults() == []


@pytest.mark.parametrize("seed", range(10))
def test_answers_past_the_stored_list_equal_the_plain_ranking(site, seed):
    rng = random.Random(seed)
    site.open(random_settings(rng, most_per_collection=0))
    site.send(*(event for event in random_events(rng, 160, ids=40) if "pinned" not in event))
    members = {id: site.state.store.items[id].features for id in site.lists()}
    assert len(members) > 5
    for id in members:
        ranking = plain.ranking(id, members, site.settings.contexts["default"])
        offset, limit = rng.randrange(4), rng.choice([1, 3, 30])
        expected = [(other, points / plain.POINTS) for other, points in ranking[offset : offset + limit]]
        assert site.scores(id, offset=offset, limit=limit) == expected


def test_vectors_closer_than_float32_can_tell_are_ranked_exactly(site):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=768) + rng.normal(size=(80, 768)) * 1e-3
    site.open("top_k = 3\n" + context(semantic=1, more="content_weight = 1000"))
    site.send(*(publish(n, embedding=vector.tolist()) for n, vector in enumerate(vectors[:65])))
    site.send(*(publish(n, embedding=vector.tolist()) for n, vector in enumerate(vectors[65:], 65)))
    assert site.faults() == []


@pytest.mark.parametrize("seed", range(5))
def test_postings_equal_a_dictionary_through_merges_and_removals(monkeypatch, seed):
    monkeypatch.setattr(postings, "_SMALL", 4)
    monkeypatch.setattr(postings, "_LARGEST", 40)
    rng, index, held = random.Random(seed), postings.Postings(), {}

    def terms():
        return tuple(rng.sample("abcdefghijkl", rng.randrange(5)))

    for _ in range(300):
        row = rng.randrange(50)
        index.remove(row)
        held[row] = terms()
        index.add({row: Terms.present(held[row])})
        query = terms()
        expected = [len(set(query) & set(held.get(row, ()))) for row in range(50)]
        assert index.dot(Terms.present(query), 50).tolist() == expected


def test_an_event_costs_one_scan(site, monkeypatch):
    site.open().send(*(publish(n, title=f"Story {n} of {n % 7}") for n in range(200)))
    scans, dot = [], site.state.index.keywords.dot
    monkeypatch.setattr(site.state.index.keywords, "dot", lambda *query: scans.append(1) or dot(*query))
    counts = []
    for event in [publish("new", title="Story 3"), publish(5, NOW, title="Story 6"), unpublish(7)]:
        site.send(event)
        counts.append(len(scans))
    assert counts == [1, 2, 2]


def corrupt_list(store, change):
    key = ("similar", "default", store.items["a"].row)
    store.lists[key] = PackedList.of(True, *change(*store.lists[key].unpacked()))


CORRUPTIONS = {
    "should have 'c'": lambda store: corrupt_list(store, lambda rows, points: (rows[:1], points[:1])),
    "has 'c' (0.750000) at place 1": lambda store: corrupt_list(
        store, lambda rows, points: (rows[::-1], points)
    ),
    "(0.750001)": lambda store: corrupt_list(store, lambda rows, points: (rows, points + 1)),
    "has no similar list": lambda store: store.lists.__delitem__(
        ("similar", "default", store.items["a"].row)
    ),
    "the list by tags of 'a'": lambda store: store.lists.__setitem__(
        ("tagged", "default", store.items["a"].row), PackedList(True, b"", b"")
    ),
    "not visible": lambda store: store.records.__setitem__("b", replace(store.records["b"], published=False)),
    "not in the index": lambda store: store.records.__setitem__("d", store.records["b"]),
    "outdated features": lambda store: store.records.__setitem__(
        "b", replace(store.records["b"], fields=replace(store.records["b"].fields, title="New"))
    ),
}


@pytest.mark.parametrize("fault", CORRUPTIONS)
def test_verify_finds_what_is_wrong(site, fault):
    site.open(BY_LABELS).send(*tagged(*"abc"))
    CORRUPTIONS[fault](site.state.store)
    assert any(fault in found for found in site.faults())
