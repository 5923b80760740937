"""Lists by words first, and vectors after them. A stand-in for the model notes what it is asked."""

import random

import numpy as np
import pytest

from recsys_core.catalogue.features import digest
from recsys_core.content import sharing
from recsys_core.content.jobs import ROUTINE
from recsys_core.content.sharing import SharedVector
from recsys_core.similarity.neighbours import Neighbours
from recsys_core.store.tables import Transaction
from recsys_core.text.embedding import Embedder
from recsys_core.text.terms import hashed
from recsys_core.text.vectors import pooled
from streams.service.operations import Service
from streams.service.worker import Worker
from tests.support.events import EARLIER, NOW, edit, publish, unpublish

WITH_MODEL = "top_k = 4\n[embedding]\n"
SIZE = 40


def vector(text):
    return pooled([np.random.default_rng(hashed(text)).random(4)])


def articles(at=EARLIER, count=SIZE, word="ferry"):
    return [publish(n, at, title=f"{word} line{n % 5} stop{n}") for n in range(count)]


@pytest.fixture
def embedded(monkeypatch):
    texts = []
    monkeypatch.setattr(Embedder, "digest", lambda self: self._name)
    monkeypatch.setattr(Embedder, "embed", lambda _, text: texts.append(text) or vector(text))
    return texts


def until_listed(site):
    while (pending := site.status().pending).items or pending.lists:
        site.step()


def vector_of(site, id):
    return site.catalogue.store.items[id].features.vector


BACKFILLS = {
    "an import": lambda site: site.import_part(articles()),
    "old articles": lambda site: site.take_in(*articles()),
    "undated articles": lambda site: site.take_in(*articles(None)),
    "another model": lambda site: (site.send(*articles()), site.open(WITH_MODEL + "model = 'other'")),
}


@pytest.mark.parametrize("backfill", BACKFILLS)
def test_lists_come_before_any_vector_and_idle_waits_for_all(site, embedded, backfill):
    BACKFILLS[backfill](site.open(WITH_MODEL))
    embedded.clear()
    until_listed(site)
    assert (embedded, site.status().pending.vectors, site.status().idle) == ([], SIZE, False)
    assert [len(ids) for ids in site.lists().values()] == [4] * SIZE
    site.send()
    assert (len(embedded), site.status().idle, site.faults()) == (SIZE, True, [])


@pytest.mark.parametrize("backfill", BACKFILLS)
@pytest.mark.parametrize("at", [None, NOW + 2])
@pytest.mark.parametrize("is_listed", [False, True])
def test_a_live_publish_has_its_vector_when_it_is_first_listed(site, embedded, backfill, at, is_listed):
    BACKFILLS[backfill](site.open(WITH_MODEL))
    if is_listed:
        until_listed(site)
    site.now += 2
    site.take_in(publish("live", at, title="Tram"))
    for _ in range(3):  # three lanes take turns
        if "live" not in site.catalogue.index.rows:
            site.step()
    assert vector_of(site, "live") == vector("Tram")


def test_takedowns_and_paywalls_wait_for_no_vector(site, embedded):
    site.open(WITH_MODEL + "[contexts.paid]").import_part(articles())
    until_listed(site)
    site.take_in(unpublish(0, NOW), edit(1, NOW, title="For members", contexts="paid"), unpublish(2, NOW))
    site.step(), site.step()
    assert embedded == []
    site.step()
    assert not {"0", "1", "2"} & site.lists().keys()
    site.send()
    assert (len(embedded), embedded[0], site.faults()) == (SIZE - 2, "For members", [])


def test_the_newest_are_embedded_first_even_after_an_older_change(site, embedded):
    site.open(WITH_MODEL).import_part([publish(n, EARLIER + n, title=f"Ferry {n}") for n in range(3)])
    until_listed(site)
    site.live.jobs.add("2", ROUTINE)
    site.send()
    assert embedded == ["Ferry 2", "Ferry 1", "Ferry 0"]


def test_an_edited_item_keeps_its_vector_until_the_new_one_comes(site, embedded):
    site.open(WITH_MODEL).send(*articles())
    site.import_part([edit(0, NOW, title="Tram"), edit(1, NOW, language="pt"), edit(2, NOW, title="Bus")])
    until_listed(site)
    assert (vector_of(site, "0"), vector_of(site, "1")) == (vector("ferry line0 stop0"), None)
    site.send(edit(2, NOW + 1, title="ferry line2 stop2"))
    assert (vector_of(site, "0"), embedded[SIZE:], site.faults()) == (vector("Tram"), ["Tram"], [])


@pytest.mark.parametrize(("edited", "repairs"), [(2, 2), (SIZE, 0)])
def test_lists_are_repaired_for_a_few_vectors_and_made_again_for_many(
    site, embedded, monkeypatch, edited, repairs
):
    site.open(WITH_MODEL).send(*articles())
    site.import_part(articles(EARLIER + 1, edited, "tram"))
    until_listed(site)
    repaired, put = [], Neighbours.put
    monkeypatch.setattr(Neighbours, "put", lambda *given: repaired.append(put(*given)))
    site.send()
    assert (len(repaired), site.faults()) == (repairs, [])


def test_a_crash_after_any_step_loses_no_vector_and_no_list(site, embedded):
    site.open(WITH_MODEL).import_part(articles(count=6))
    until_listed(site)
    for _ in range(10):
        site.restart()
        site.step()
    pending = site.status().pending
    assert (len(embedded), pending.vectors, pending.lists) == (6, 0, 0)
    assert site.faults() == []


@pytest.mark.parametrize("seed", range(3))
def test_changes_amid_the_embedding_end_exact(site, embedded, seed):
    chance = random.Random(seed)
    site.open(WITH_MODEL).import_part(articles())
    for _ in range(60):
        site.now += chance.choice([0.1, 2])
        id, title = chance.randrange(SIZE + 5), f"ferry line{chance.randrange(5)}"
        events = publish(id, site.now, title=title), edit(id, site.now, title=title), unpublish(id, site.now)
        event = chance.choice([*events, edit(id, site.now, language=chance.choice(["en", "pt"]))])
        site.import_part([event]) if chance.random() < 0.4 else site.take_in(event)
        for _ in range(chance.randrange(12)):
            site.step()
    site.send()
    titles = {id: site.catalogue.store.records[id].fields.title for id in site.catalogue.index.rows}
    assert all(vector_of(site, id) in (None, vector(title)) for id, title in titles.items())
    assert site.faults() == []


def test_a_worker_lists_by_words_and_embeds_only_what_does_not_come(site, embedded, monkeypatch):
    site.open(WITH_MODEL).close()
    site.worker = Worker(site.folder, None, will_embed=True, shared=True, clock=lambda: site.now)
    site.service = Service(site.worker)  # it has no partitions
    site.send(publish("a", title="Ferry"), publish("b", title="Ferry times"))
    assert (site.lists(), site.status().pending.vectors, embedded) == ({"a": ["b"], "b": ["a"]}, 2, [])

    transaction = Transaction(site.worker.database)
    theirs = SharedVector("a", site.settings.embedding.model, digest("Ferry"), vector("theirs"))
    sharing.Received(transaction).vectors["a"] = theirs
    transaction.commit()
    site.worker.content.sharing.arrived.append("a")
    site.send()
    assert (vector_of(site, "a"), site.status().pending.vectors) == (theirs.vector, 1)

    monkeypatch.setattr(sharing, "_PATIENCE_SECONDS", 0)
    site.send()
    assert (embedded, site.status().idle, site.faults()) == (["Ferry times"], True, [])
