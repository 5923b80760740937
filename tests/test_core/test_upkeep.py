"""The order of work, changes of settings, and what survives a failure."""

import pytest

from recsys_core.content.header import FORMAT, Header
from recsys_core.store.tables import Transaction
from schemas.errors import UsageError
from tests.support.events import BY_LABELS, EARLIER, NOW, context, edit, publish, tagged, unpublish

BACKFILLS = {
    "dated": [publish(f"old{n}", EARLIER - n, labels="archive") for n in range(200)],
    "with only published_at": [publish(f"old{n}", None, published_at=EARLIER - n) for n in range(200)],
    "undated": [publish(f"old{n}", None, labels="archive") for n in range(200)],
}


def fail(*_):
    raise OSError("disk")


@pytest.mark.parametrize("backfill", BACKFILLS)
@pytest.mark.parametrize("at", [None, 1_000_000])
@pytest.mark.parametrize("imported", [True, False])
def test_a_live_publish_overtakes_a_backfill(site, backfill, at, imported):
    site.open(BY_LABELS).send(*tagged("a"))
    site.import_part(BACKFILLS[backfill], more=True) if imported else site.take_in(*BACKFILLS[backfill])
    site.now += 1
    site.take_in(*tagged("live", at=at))
    site.step(), site.step(), site.step()  # three lanes take turns
    lists, row = site.live.neighbours.lists["default"], site.catalogue.index.rows
    assert [lists.get(row[id])[0].tolist() for id in ("a", "live")] == [[row["live"]], [row["a"]]]
    assert site.status().pending.items == 198


@pytest.mark.parametrize(
    ("backfill", "at"), [("dated", None), ("with only published_at", None), ("undated", NOW)]
)
@pytest.mark.parametrize("sent_before", [False, True])
def test_a_live_publish_overtakes_the_part_of_a_backfill_that_follows_it(site, backfill, at, sent_before):
    site.open(BY_LABELS + "[contexts.paid]").send(*BACKFILLS[backfill] * sent_before)
    site.take_in(*tagged("live", at=at))
    site.now += 1
    site.take_in(*(event | {"contexts": ["default", "paid"]} for event in BACKFILLS[backfill]))
    site.step(), site.step(), site.step()
    assert "live" in site.lists()


def test_a_publish_amid_an_undated_backfill_waits_for_little_more_than_what_came_before_it(site):
    site.open(BY_LABELS).take_in(*BACKFILLS["undated"][:20])
    site.take_in(*tagged("live", at=None))
    site.take_in(*BACKFILLS["undated"][20:])
    for _ in range(40):  # the 21, and the few that came last
        site.step()
    assert "live" in site.lists() and site.status().pending.items == 161


def test_an_item_that_changes_at_every_step_starves_nothing(site):
    site.open(BY_LABELS).take_in(*tagged("a", "b"), *tagged("blog", at=NOW))
    for title in range(5):
        site.take_in(edit("blog", NOW, title=title))
        site.step()
    assert site.similar("a") == ["b", "blog"]


def test_an_event_that_was_not_accepted_does_not_set_the_vector_length(site, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(site.open().worker.inlet, "append", fail)
        site.accept(publish("a", embedding=[1, 2, 3]))
    assert site.send(publish("a", embedding=[1, 2])).accepted == 1 and site.status().rejected == 0


def test_takedowns_and_paywalls_come_first_however_old(site):
    site.open(BY_LABELS + "[contexts.paid]").send(*tagged(*"abc"))
    site.take_in(unpublish("b"), edit("c", EARLIER + 1, contexts="paid"), *BACKFILLS["undated"])
    site.step(), site.step()
    assert site.lists() == {"a": []}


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
        patch.setattr(site.worker.database, "write", fail)
        site.send()
    site.restart()
    assert (site.status().pending.events, list(site.catalogue.store.records.items())) == (2, [])
    site.send()
    site.restart()
    site.send()
    assert (site.status().items, site.status().ignored_fields) == (2, {"typo": 2})


def test_a_store_of_a_newer_format_is_refused(site):
    site.open().send(publish("a", NOW))
    header = Header(Transaction(site.worker.database))
    assert header.format.value == FORMAT
    header.format.value += 1
    header.transaction.commit()
    with pytest.raises(UsageError, match=f"has format {FORMAT + 1}.*upgrade"):
        site.restart()
