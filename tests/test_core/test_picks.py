"""Pins, blocks and `max_per_collection`."""

import random

import pytest

from recsys_core.catalogue.rules import listed_in
from recsys_core.similarity import plain
from streams.service.worker import Connections
from tests.support.events import (
    BY_LABELS,
    EARLIER,
    NOW,
    context,
    curate,
    did,
    edit,
    publish,
    tagged,
    unpublish,
)
from tests.support.random_events import random_events, random_settings
from tests.support.redis_keys import values
from tests.support.slow import seeds


@pytest.fixture
def shelf(site):
    site.open("top_k = 3\n" + BY_LABELS + "[contexts.paid]").send(
        *tagged(*"abcde"), publish("odd", type="photo"), publish("french", language="fr")
    )
    return site


def test_pins_come_first_in_the_editors_order_and_any_language(shelf):
    shelf.send(curate("a", pinned=["french", "d", "odd"]))
    assert shelf.scores("a", limit=5) == [("french", 0), ("d", 0.75), ("odd", 0), ("b", 0.75), ("c", 0.75)]
    assert shelf.lists()["a"] == ["french", "d", "odd"] and shelf.lists()["b"] == ["a", "c", "d"]
    assert shelf.explain("a", "odd").pick == "pinned"


def test_a_pin_must_be_visible_in_the_context_and_not_blocked(shelf):
    shelf.send(
        publish("locked", contexts="paid"), curate("a", pinned=["locked", "later", "a", "odd"], blocked="odd")
    )
    assert shelf.lists()["a"] == ["b", "c", "d"]
    shelf.send(publish("later"))
    assert shelf.lists()["a"] == ["later", "b", "c"]
    shelf.send(unpublish("later"))
    assert shelf.lists()["a"] == ["b", "c", "d"]


def test_a_block_holds_one_way_in_every_kind_of_list_and_the_list_is_refilled(shelf):
    shelf.send(did("r", "a"), did("r", "b"), did("r", "c"), curate("a", blocked=["b"]))
    assert shelf.lists()["a"] == shelf.similar("a", by="tags") == ["c", "d", "e"]
    assert shelf.similar("a", by="readers") == ["c"] and "b" not in shelf.similar("a", language="any")
    assert "a" in shelf.lists()["b"] and shelf.explain("a", "b").pick == "blocked"


def test_picks_outlive_the_cms_and_are_replaced_only_by_later_picks(shelf):
    shelf.send(curate("new", NOW - 5, pinned="odd"), curate("new", NOW - 6, pinned="french"))
    shelf.send(publish("new", NOW - 4), unpublish("new", NOW - 3), publish("new", NOW - 2))
    assert shelf.similar("new") == ["odd"]
    shelf.send(curate("new", NOW))
    assert shelf.similar("new") == []


def test_filters_hold_for_pins_too(shelf):
    shelf.send(curate("a", pinned=["odd", "e"]))
    assert (
        shelf.similar("a", exclude=["odd"], limit=2)
        == shelf.similar("a", min_score=0.1, limit=2)
        == ["e", "b"]
    )
    assert shelf.similar("a", type=["photo"]) == ["odd"]


def test_a_series_gives_way_and_pages_do_not_overlap(site):
    site.open("top_k = 5\n" + context(labels=1, more="max_per_collection = 1"))
    site.send(*tagged(*"abcd", collections="saga"), *tagged("e", collections=["saga", "other"]))
    site.send(*tagged("f", "g", collections="other"))
    whole = site.similar("a")
    assert whole == ["b", "f", "c", "d", "e", "g"]
    assert [id for offset in range(7) for id in site.similar("a", limit=1, offset=offset)] == whole
    site.send(edit("c", EARLIER + 1, collections=None))
    assert site.lists()["a"] == ["b", "c", "f", "d", "e"]


def test_a_block_reaches_the_key_of_what_is_read_together(site, redis):
    site.open("", Connections(redis=redis.url)).send(*tagged(*"abc"), *(did("r", id) for id in "abc"))
    site.send(curate("a", blocked="b"))
    assert [entry["id"] for entry in values(redis, "seealso:also-read:default:")["a"]] == ["c"]


def test_too_many_pins_are_refused(shelf):
    (error,) = shelf.send(curate("a", pinned=list(range(101)))).errors
    assert error.reason == "pinned: has 101 entries; the limit is 100"


def by_the_manual(id, items, settings):
    source, rules, top_k = items[id], settings.contexts["default"], settings.top_k
    members = {other for other, item in items.items() if "default" in settings.contexts_of(item.contexts)}
    listable = {other: item for other, item in items.items() if "default" in listed_in(item, settings)}
    above, moved = [], []
    for other, points in plain.ranking(id, source, listable, rules)[:top_k]:
        sharing = (sum(name in items[x].collections for x in above) for name in items[other].collections)
        if points / plain.POINTS >= rules.rules.min_score:
            (moved if 0 < rules.max_per_collection <= max(sharing, default=0) else above).append(other)
    pins = [pin for pin in source.pinned if pin in members and pin not in source.blocked]
    stories = {}
    for other in [id, *pins, *above, *moved]:
        stories.setdefault(items[other].group or (other,), other)
    ids = [*stories.values()][1 : top_k + 1]
    return [{"id": other, "score": plain.points(source, items[other], rules) / plain.POINTS} for other in ids]


@seeds(8, always=2)
def test_redis_follows_picks_votes_and_searches(site, redis, seed):
    rng = random.Random(seed)
    site.open(random_settings(rng), Connections(redis=redis.url))
    for number, event in enumerate(random_events(rng, 200, ids=16)):
        site.send(event)
        if number % 50 == 49:
            site.restart()
        items = {id: item.features for id, item in site.catalogue.store.items.items()}
        members = site.catalogue.index.owners_in("default")
        assert values(redis, "seealso:similar:default:") == {
            id: by_the_manual(id, items, site.settings) for id in members
        }
        assert values(redis, "seealso:tagged:default:") == {
            id: [{"id": other, "score": score} for other, score in site.scores(id, by="tags")]
            for id in members
        }
    assert site.faults() == []
