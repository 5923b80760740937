"""The order of work, changes of settings, and what survives a failure."""

import pytest
from recsys_core.pipeline import upkeep
from recsys_core.pipeline.lock import StateLostError
from recsys_core.store.feature_store import FORMAT

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import UsageError
from tests.support.events import BY_LABELS, EARLIER, NOW, as_bytes, context, edit, publish, tagged, unpublish

BACKFILLS = {
    "dated": [publish(f"old{n}", EARLIER - n, labels="archive") for n in range(200)],
    "with only published_at": [publish(f"old{n}", None, published_at=EARLIER - n) for n in range(200)],
    "undated": [publish(f"old{n}", None, labels="archive") for n in range(200)],
}


@pytest.mark.parametrize("backfill", BACKFILLS)
@pytest.mark.parametrize("at", [None, 1_000_000])
@pytest.mark.parametrize("imported", [True, False])
def test_a_live_publish_overtakes_a_backfill(site, backfill, at, imported):
    site.open(BY_LABELS).send(*tagged("a"))
    site.import_part(BACKFILLS[backfill], more=True) if imported else site.take_in(*BACKFILLS[backfill])
    site.now += 1
    site.take_in(*tagged("live", at=at))
    site.step(), site.step()
    lists, row = site.state.neighbours.lists["default"], site.catalogue.index.rows
    assert [lists.get(row[id])[0].tolist() for id in ("a", "live")] == [[row["live"]], [row["a"]]]
    assert site.status().pending.items == 199


@pytest.mark.parametrize(
    ("backfill", "at"), [("dated", None), ("with only published_at", None), ("undated", NOW)]
)
@pytest.mark.parametrize("sent_before", [False, True])
def test_a_live_publish_overtakes_the_part_of_a_backfill_that_follows_it(site, backfill, at, sent_before):
    site.open(BY_LABELS + "[contexts.paid]").send(*BACKFILLS[backfill] * sent_before)
    site.take_in(*tagged("live", at=at))
    site.now += 1
    site.take_in(*(event | {"contexts": ["default", "paid"]} for event in BACKFILLS[backfill]))
    site.step(), site.step()
    assert "live" in site.lists()


def test_an_item_that_changes_faster_than_it_is_prepared_starves_nothing(site, monkeypatch):
    site.open(BY_LABELS).take_in(*tagged("a", "b"), *tagged("blog", at=NOW))
    count_words, titles = upkeep.count_words, iter(range(99))
    monkeypatch.setattr(
        upkeep,
        "count_words",
        lambda words: site.take_in(edit("blog", NOW, title=next(titles))) or count_words(words),
    )
    for _ in range(5):
        site.step()
    assert site.similar("a") == ["b", "blog"]


def test_an_event_that_was_not_accepted_does_not_set_the_vector_length(site):
    site.open().worker.intake.screen([Envelope(as_bytes(publish("a", embedding=[1, 2, 3])), "lost")])
    assert site.send(publish("a", embedding=[1, 2])).accepted == 1


def test_takedowns_and_paywalls_come_first_however_old(site):
    site.open(BY_LABELS + "[contexts.paid]").send(*tagged(*"abc"))
    site.take_in(unpublish("b"), edit("c", EARLIER + 1, contexts="paid"), *BACKFILLS["undated"])
    site.step(), site.step()
    assert site.lists() == {"a": []}


def test_a_takedown_that_comes_while_the_item_is_being_prepared_wins(site, monkeypatch):
    site.open(BY_LABELS).take_in(*tagged("a"))
    count_words = upkeep.count_words
    monkeypatch.setattr(
        upkeep, "count_words", lambda words: site.take_in(unpublish("a")) or count_words(words)
    )
    site.step()
    assert site.status().items == 0


def test_new_weights_rebuild_the_lists_and_no_answer_is_stale_meanwhile(site):
    site.open(BY_LABELS).send(*tagged("a", type="essay"), *tagged("b"), publish("c", type="essay"))
    site.open(context(type=1))
    assert (site.status().idle, site.similar("a")) == (False, ["c"])
    site.send()
    assert (site.lists()["a"], site.faults()) == (["c"], [])


def test_a_restart_recomputes_nothing(site):
    site.open(BY_LABELS).send(*tagged(*"abc"))
    site.open(context(labels=1, more="public = true"))
    assert not site.step() and site.lists()["a"] == ["b", "c"]


def test_a_batch_and_its_offsets_commit_together_or_not_at_all(site, monkeypatch):
    site.open().accept(publish("a", typo=1), publish("b", typo=1))
    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(
            site.state.store.database, "commit", lambda sync: (_ for _ in ()).throw(OSError("disk"))
        )
        site.send()
    with pytest.raises(StateLostError):
        site.state.commit()
    site.restart()
    assert (site.status().pending.events, list(site.catalogue.store.records.items())) == (2, [])
    site.send()
    site.restart()
    site.send()
    assert (site.status().items, site.status().ignored_fields) == (2, {"typo": 2})


def test_a_store_of_a_newer_format_is_refused(site):
    site.open().send(publish("a", NOW))
    assert site.state.store.format.value == FORMAT
    site.state.store.format.value += 1
    site.state.commit()
    with pytest.raises(UsageError, match=f"has format {FORMAT + 1}.*upgrade"):
        site.restart()
