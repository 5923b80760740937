"""Which event wins, and when an item is visible."""

import random

import pytest

from recsys_core.catalogue.record import Fields, Record, Stamp, merge
from schemas.errors import UnknownItemError
from schemas.parsing import parse_event
from streams.runtime.local_log import entries_in
from tests.support.events import BY_LABELS, EARLIER, NOW, as_bytes, edit, publish, tagged, unpublish
from tests.support.random_events import random_events


def merged(events):
    record = Record()
    for offset, event in enumerate(events):
        record = merge(record, parse_event(as_bytes(event)), Stamp(event["at"], NOW, 0, offset))
    return record.fields, record.published, record.reset and record.reset.at


@pytest.mark.parametrize("seed", range(100))
def test_any_order_and_any_repeats_give_one_record(seed):
    rng = random.Random(seed)
    events = [event for event in random_events(rng, 11, ids=1) if "id" in event]
    for event in events:
        if event["event"] == "publish":
            event["keep_fields"] = rng.sample(
                ["labels", "contexts", "url", "text", "links"], rng.randrange(3)
            )
        event["paywall"] = rng.random() < 0.2
    disordered = events + rng.choices(events, k=4)
    rng.shuffle(disordered)
    assert merged(disordered) == merged(events)


@pytest.fixture
def shelf(site):
    site.open(BY_LABELS).send(*tagged("a"))
    return site


def test_a_publish_clears_what_it_leaves_out_and_an_edit_does_not(shelf):
    shelf.send(*tagged("b", "c", "d"))
    shelf.send(publish("b", NOW, title="B"), edit("c", NOW, title="C"), edit("d", NOW, labels=None))
    assert shelf.lists() == {"a": ["c"], "b": [], "c": ["a"], "d": []}


def test_an_edit_moves_an_item_from_its_old_lists_to_new_ones(shelf):
    shelf.send(*tagged("b"), publish("c", labels="other"))
    shelf.send(edit("b", NOW, labels="other"))
    assert shelf.lists() == {"a": [], "b": ["c"], "c": ["b"]}


def test_an_edit_or_takedown_that_overtakes_its_publish_holds(shelf):
    shelf.send(edit("edited", NOW, labels="shared"), unpublish("gone", NOW))
    shelf.send(publish("edited", labels="other"), *tagged("gone"))
    assert shelf.similar("a") == ["edited"]


def test_an_edit_never_publishes(shelf):
    shelf.send(
        edit("draft", NOW, labels="shared"),
        *tagged("gone"),
        unpublish("gone"),
        edit("gone", NOW, labels="shared"),
    )
    assert shelf.lists() == {"a": []}


def test_of_equal_times_the_later_arrival_wins_even_if_the_clock_steps_back(shelf):
    shelf.send(publish("b"), *tagged("b"), *tagged("c"))
    shelf.now -= 5
    shelf.send(publish("c"))
    assert shelf.similar("a") == ["b"]


def test_a_time_in_the_future_counts_as_the_arrival(shelf):
    shelf.send(*tagged("b", at=NOW + 3600))
    assert shelf.similar("a") == ["b"]
    shelf.now += 1
    shelf.send({"event": "unpublish", "id": "b"})
    assert shelf.similar("a") == []


def test_an_old_file_does_not_undo_a_newer_takedown(shelf):
    shelf.send({"event": "unpublish", "id": "b"})
    shelf.import_part([{"event": "publish", "id": id, "labels": "shared"} for id in "bc"], file_time=NOW - 60)
    shelf.send()
    assert shelf.similar("a") == ["c"]


def test_a_takedown_forgets_all_but_the_id_the_time_and_the_restrictions(shelf):
    shelf.send(publish("b", title="Secret", text="More", contexts="paid"), unpublish("b"))
    record, store = shelf.catalogue.store.records["b"], shelf.catalogue.store
    assert record == Record(Fields(contexts=("paid",)), reset=record.reset, edits=record.edits)
    assert [id for id, _ in store.word_counts.items()] == ["a"] and not list(
        entries_in(shelf.worker.database).items()
    )


def test_the_clock_alone_shows_and_hides_items_across_a_restart(shelf):
    shelf.send(
        *tagged("soon", published_at=NOW + 10, expires_at=NOW + 30), *tagged("old", expires_at=NOW + 20)
    )
    for seconds, listed in [(9, ["old"]), (10, ["old", "soon"]), (20, ["soon"]), (30, [])]:
        shelf.now = NOW + seconds
        shelf.restart()
        assert shelf.status().idle == (seconds == 9)
        shelf.send()
        assert shelf.similar("a") == listed


def test_local_times_follow_the_time_zone_setting(site):
    site.open(BY_LABELS).send(*tagged("a"), *tagged("b", published_at="2025-06-15 18:00"))  # NOW is 15:06 UTC
    assert site.similar("a") == []
    site.open('timezone = "Asia/Tokyo"\n' + BY_LABELS).send()
    assert site.similar("a") == ["b"]


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([], r"unknown item 'b'$"),
        ([publish("b"), unpublish("b")], "was unpublished"),
        ([edit("b", EARLIER, title="B")], "never published"),
        ([publish("b", published_at="2099-01-01")], "scheduled for 2099-01-01T00:00:00Z"),
        ([publish("b", expires_at="2001-01-01")], "expired at 2001"),
    ],
)
def test_a_hidden_item_is_unknown_and_the_message_says_why(shelf, events, cause):
    shelf.send(*events)
    with pytest.raises(UnknownItemError, match=cause):
        shelf.similar("b")


def test_the_first_vector_sets_the_length(shelf):
    receipt = shelf.send(
        publish("b", embedding=[0]), publish("c", embedding=[1, 0]), publish("d", embedding=[1, 0, 0])
    )
    assert [(error.origin, error.reason) for error in receipt.errors] == [
        ("test:3", "embedding: has 3 numbers, and the vectors of this store have 2")
    ]
    assert (shelf.status().items, shelf.status().rejected) == (3, 1)


def test_a_publish_may_keep_fields_and_an_export_keeps_them_too(shelf):
    shelf.send(
        publish("b", NOW, title="New", keep_fields=["labels", "url", "title"]), *tagged("b", image="/b")
    )
    details = shelf.service.item("b")
    assert (shelf.similar("a"), details.title, details.image) == (["b"], "New", None)
    exported = [event.root for event in shelf.service.export_events() if event.root["id"] == "b"]
    assert (
        merged(exported) == merged(exported[::-1]) == (shelf.catalogue.store.records["b"].fields, True, NOW)
    )
