"""The incremental lists against the plain computation, on seeded random streams."""

import random
from itertools import product

import numpy as np
import pytest
from msgspec.structs import replace

from recsys_core.catalogue.features import Features
from recsys_core.catalogue.link_terms import link_terms
from recsys_core.catalogue.record import Fields
from recsys_core.catalogue.rules import listed_in
from recsys_core.similarity import cores, index, plain, postings, vectors
from recsys_core.similarity.lists import PackedList
from recsys_core.similarity.neighbours import Neighbours
from recsys_core.tags.searches import Searches
from recsys_core.text.rarity import Rarities
from recsys_core.text.term_vectors import TermVector
from recsys_core.text.terms import hashes_of
from recsys_core.text.vectors import pooled
from schemas.settings import SIGNALS, ContextSettings, Settings
from tests.support.events import BY_LABELS, NOW, context, publish, tagged, unpublish
from tests.support.random_events import random_event, random_events, random_settings
from tests.support.slow import seeds


@seeds(12, always=2)
def test_lists_are_exact_after_every_event(site, monkeypatch, seed):
    monkeypatch.setattr(vectors, "_FEW", seed % 2)
    rng = random.Random(seed)
    site.open(random_settings(rng))
    for event in random_events(rng, 180, ids=30):
        site.send(event)
        assert site.faults() == []


@seeds(40, always=8)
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
            site.worker.content.upkeep.step()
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
    items, rules = (
        {id: item.features for id, item in site.catalogue.store.items.items()},
        site.settings.contexts["default"],
    )
    filters = [
        ({}, lambda other: True),
        ({"not_label": ["Q"]}, lambda other: "q" not in items[other].labels),
        ({"author": ["desk", "wire"]}, lambda other: {"desk", "wire"} & {*items[other].authors}),
        (
            {"exclude": [f"n{n}" for n in range(9)], "not_type": ["essay"]},
            lambda other: int(other[1:]) >= 9 and items[other].type != "essay",
        ),
    ]
    assert len(site.lists()) > 5
    for id, (asked, passes) in product(site.lists(), filters):
        listed = {
            other: item
            for other, item in items.items()
            if "default" in listed_in(item, site.settings) and passes(other)
        }
        scores = (
            (other, points / plain.POINTS) for other, points in plain.ranking(id, items[id], listed, rules)
        )
        offset, limit = rng.randrange(4), rng.choice([1, 3, 30])
        expected = [entry for entry in scores if entry[1] >= rules.rules.min_score][offset : offset + limit]
        assert site.scores(id, offset=offset, limit=limit, **asked) == expected


def test_vectors_closer_than_float32_can_tell_are_ranked_exactly(site):
    rng = np.random.default_rng(0)
    near = rng.normal(size=768) + rng.normal(size=(80, 768)) * 1e-3
    site.open("top_k = 3\n" + context(semantic=1, more="content_weight = 1000"))
    site.send(*(publish(n, embedding=vector.tolist()) for n, vector in enumerate(near[:65])))
    site.send(*(publish(n, embedding=vector.tolist()) for n, vector in enumerate(near[65:], 65)))
    assert site.faults() == []


def skewed(rng, count):
    return {str(int(rng.paretovariate(0.3))) for _ in range(count)}


def random_terms(rng, count):
    hashes = np.sort(hashes_of(skewed(rng, count)))
    levels = np.array([rng.choice([1, 127, rng.randint(1, 127)]) for _ in hashes], float)
    return (
        TermVector.of(hashes, levels, np.linalg.norm(levels) * rng.uniform(0.7, 1)) if count else TermVector()
    )


@pytest.mark.parametrize("seed", range(5))
def test_postings_equal_a_dictionary_through_growth_packing_and_removals(monkeypatch, seed):
    monkeypatch.setattr(postings, "_LEAST_ROOM", [16, 400][seed % 2])
    monkeypatch.setattr(postings, "_LEAST_COMMON", 4)
    rng, inverted, held = random.Random(seed), postings.Postings(), {}
    for step in range(900):
        row = rng.randrange(step // 2 + 1)
        if held.pop(row, None) is not None:
            inverted.remove(row)
        if rng.random() < 0.9:
            held[row] = random_terms(rng, rng.choice([0, 3, 12]))
            inverted.add(row, held[row])
        if rng.random() < 0.02:
            inverted.forget_removed()
        queries = [random_terms(rng, rng.randrange(12)) for _ in range(rng.choice([0, 0, 1, 2]))]
        for query, sums in zip(queries, inverted.sums(queries) if queries else (), strict=True):
            expected = (
                {row: sum(query.products(terms).values()) for row, terms in held.items()} if query else {}
            )
            assert {row: sums[row] if len(sums) else 0 for row in expected} == expected
            assert inverted.rows_with(query, 1000) == {row for row, product in expected.items() if product}


@seeds(4, always=2)
def test_bounds_lose_no_row_where_most_are_passed_over(monkeypatch, seed):
    monkeypatch.setattr(cores, "_LEAST_PAIRS", 0)
    monkeypatch.setattr(vectors, "_ROWS_AT_ONCE", 101)
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    monkeypatch.setattr(index, "_WORDS_LEAD", [0, 1000][seed % 2])  # the vectors' heads alone, or all
    rules = ContextSettings(
        weights={s: rng.choice([0.01, 1.0]) for s in SIGNALS}, date_scale_days=rng.choice([0.01, 90.0])
    )
    neighbours, members = Neighbours(Settings(top_k=4, contexts={"default": rules}), Searches()), {}
    centres = numbers.standard_t(2, size=(5, 48))
    for number in range(2500):
        links = link_terms(
            Fields(url=f"/{number}", links=tuple(f"/{word}" for word in skewed(rng, rng.randrange(3))))
        )
        members[str(number)] = features = Features(
            "en",
            rng.uniform(0, 1e8),
            type=rng.choice(["a", "b", None]),
            labels=tuple(sorted(rng.sample("pqrstu", rng.randrange(4)))),
            keywords=random_terms(rng, 9),
            title=random_terms(rng, rng.randrange(3)),
            has_text=rng.random() < 0.7,
            length=rng.randrange(257) / 256,
            links=replace(links, outgoing=Rarities(9).links(links.outgoing.hashes)),
            cited=rng.choice([0, 1, 64]),
            vector=pooled([rng.choice(centres) + numbers.normal(size=48) * 0.2]),
        )
        neighbours.put(str(number), features)
    sample = [(int(id), members[id]) for id in rng.sample(sorted(members), 8)]
    for _ in range(2):
        for row, _ in sample:
            rows, points = neighbours.lists["default"].get(row)
            assert [*zip(map(str, rows), points, strict=True)] == plain.ranking(
                str(row), members[str(row)], members, rules
            )[:6]
        neighbours.refill_many(sample)


def test_an_event_costs_one_scan(site, monkeypatch):
    site.open().send(*(publish(n, title=f"Story {n} of {n % 7}") for n in range(200)))
    scans, dot = [], site.live.index.terms.sums
    monkeypatch.setattr(site.live.index.terms, "sums", lambda *query: scans.append(1) or dot(*query))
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
    CORRUPTIONS[fault](site.live.store)
    site.worker.content.transaction.commit()
    assert any(fault in found for found in site.faults())
