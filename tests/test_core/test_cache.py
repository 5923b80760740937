"""A start from the catalogue's cache against one from the items."""

import errno
import os
import pickle
import random
import shutil
import weakref
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

from recsys_core.content import cache, pickling
from recsys_core.search import index as search_index
from recsys_core.similarity.neighbours import Neighbours
from recsys_core.store import buffer_file
from recsys_core.store.database import Database
from recsys_core.store.tables import Transaction
from recsys_core.text.embedding import Embedder
from recsys_core.text.terms import hashed
from schemas.errors import DamagedStoreError
from schemas.queries import SearchQuery
from schemas.settings import Settings
from streams.server import warming
from streams.service.backup import copy_out
from streams.service.folder import CACHE, SNAPSHOTS, STORE
from tests.support.events import NOW, curate, did, edit, publish, tagged, unpublish
from tests.support.random_events import WORDS, random_events, random_settings
from tests.support.site import Site
from tests.support.slow import seeds


@pytest.fixture(autouse=True)
def any_site_is_large(monkeypatch):
    monkeypatch.setattr(cache, "LEAST_ITEMS", 0)
    monkeypatch.setattr(search_index, "_SEEN_BITS", 12)
    monkeypatch.setattr(search_index, "_MOST_WAITING", 4)


@pytest.fixture
def file(site):
    """That of a closed site with three items."""
    site.open().send(*tagged("a", "b", "c"))
    site.close()
    return site.folder / CACHE


def answers(site):
    catalogue, service = site.catalogue, site.service
    return (
        [list(service.export(name)) for name in site.settings.contexts],
        [site.scores(id, by=by, limit=30) for id in sorted(site.lists()) for by in ("content", "tags")],
        [service.search(SearchQuery(q=word)) for word in [*WORDS, "harbor"]],
        {path: set(ids) for path, ids in catalogue.by_path.items()},
        (catalogue.index.rows, catalogue.languages, catalogue.named_contexts),
    )


@seeds(6, always=2)
def test_a_cached_catalogue_answers_and_goes_on_as_one_loaded_from_items(site, tmp_path_factory, seed):
    rng, twin = random.Random(seed), Site(tmp_path_factory.mktemp("twin"))
    settings, events = random_settings(rng), random_events(rng, 240, ids=30)
    site.open(settings).send(*events[:40])
    for start in range(40, 240, 40):
        site.take_in(*events[start : start + 20])
        for _ in range(rng.choice([0, 5, 500])):  # so that some stops leave work undone
            site.step()
        site.close()
        shutil.rmtree(twin.folder)
        shutil.copytree(site.folder / STORE, twin.folder / STORE)
        twin.now = site.now = site.now + 9
        both = site.open(settings), twin.open(settings)
        assert [one.worker.cache.was_loaded for one in both] == [True, False]
        for one in both:  # or the clock would decide when each renews its rarities
            one.worker.content.slice_seconds = 60
        assert answers(site) == answers(twin)
        for more in ([], events[start + 20 : start + 40]):
            for one in both:
                one.send(*more)
            assert answers(site) == answers(twin)
        assert site.faults() == []
        twin.close()


def test_only_a_change_to_the_catalogue_rewrites_it(site, file):
    written = file.read_bytes()
    site.now += 1000
    site.open().send(did("reader", "a"))
    assert site.similar("a") == ["b", "c"]
    site.close()
    assert file.read_bytes() == written
    site.open().send(unpublish("b"))
    assert not file.exists()
    site.restart()
    assert site.worker.cache.was_loaded and site.similar("a") == ["c"]


def test_a_small_site_has_none(site, monkeypatch):
    monkeypatch.setattr(cache, "LEAST_ITEMS", 3)
    site.open().send(*tagged("a", "b"))
    site.close()
    assert not (site.folder / CACHE).exists()


def test_it_keeps_nothing_of_what_was_taken_down_or_edited_away(site):
    def item(id, word, vector):
        fields = dict.fromkeys(["title", "text", "type", "url", "group", "summary"], word)
        lists = {name: [word] for name in ("labels", "categories", "collections", "authors")}
        return publish(id, **fields, **lists, links=[f"/about-{word}"], embedding=vector)

    def traces(ids):
        found = [b"zzyzx", np.uint64(hashed("zzyzx")).tobytes()]
        for id in ids:
            features = site.catalogue.store.items[id].features
            terms = np.frombuffer(site.catalogue.store.search_terms[id].packed, np.uint64)
            hashed_parts = features.keywords, features.title, features.links.outgoing, features.links.ends
            found += [features.vector, *(one.tobytes() for part in hashed_parts for one in part.hashes)]
            found += [one.tobytes()[2:] for one in terms]  # the other two bytes hold its place and level
        return found

    site.open().send(*(item(n, "plain", [1, 0, 0]) for n in range(5)))
    site.send(item("gone", "zzyzx", [3, 5, 7]), item("changed", "zzyzx", [3, 5, 7]))
    secret = traces(["gone", "changed"])
    site.service.search(SearchQuery(q="zzyzx"))
    site.restart()
    assert sum(trace in (site.folder / CACHE).read_bytes() for trace in secret) >= 5
    site.send(curate(0, NOW - 1, blocked=["zzyzx"]))
    site.send(curate(0, NOW), unpublish("gone"), item("changed", "plain", [1, 0, 0]) | {"at": NOW})
    site.feed("reader")
    site.close()
    saved = (site.folder / CACHE).read_bytes()
    assert [trace for trace in secret if trace in saved] == []


def test_an_older_or_foreign_file_is_removed_unread(site, file, tmp_path_factory, monkeypatch):
    older, twin = file.read_bytes(), Site(tmp_path_factory.mktemp("twin"))
    shutil.copytree(site.folder, twin.folder, dirs_exist_ok=True)
    for one, id in ((site, "b"), (twin, "c")):
        one.open().send(unpublish(id))
        one.close()
    monkeypatch.delattr(cache, "unpickled")
    for wrong in (older, (twin.folder / CACHE).read_bytes()):
        file.write_bytes(wrong)
        assert site.open().similar("a") == ["c"] and not file.exists()
        site.close()


def test_a_write_by_anyone_outdates_it(site, file):
    transaction = Transaction(database := Database(site.folder / STORE))
    transaction.changes = {key: None for key, _ in database.scan(b"lists/")}
    transaction.commit()
    database.close()
    assert not site.open().worker.cache.was_loaded


def test_other_settings_or_code_outdate_it(site, file, monkeypatch):
    assert not site.open("prefix = 'other'").worker.cache.was_loaded
    site.close()
    monkeypatch.setattr(cache, "_code_digest", lambda: b"upgraded")
    site.restart()
    assert not site.worker.cache.was_loaded


def test_a_backup_is_restored_beside_a_later_file(site, file, tmp_path_factory):
    backup = tmp_path_factory.mktemp("backup")
    copy_out(site.folder / SNAPSHOTS / site.open().service.snapshot(), backup)
    site.send(unpublish("b"))
    site.close()
    assert [path.name for path in backup.iterdir()] == [STORE]
    shutil.rmtree(site.folder / STORE)
    shutil.copytree(backup / STORE, site.folder / STORE)
    assert site.open().similar("a") == ["b", "c"] and site.faults() == []


def test_any_damage_to_a_file_of_buffers_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr(buffer_file, "MIB", 4)
    path, buffers = tmp_path / "file", [np.array(one, np.uint8) for one in ([1, 2], [], [0, 7] + [0] * 999)]
    buffer_file.write_buffers(path, b"key", buffers)
    whole = path.read_bytes()
    assert list(map(bytes, buffer_file.read_buffers(path, b"key"))) == list(map(bytes, buffers))
    assert len(whole) < 100 and path.stat().st_mode & 0o077 == 0
    for place, byte in enumerate(whole):
        for damaged in (whole[:place], whole[:place] + bytes([byte ^ 0x81]) + whole[place + 1 :]):
            path.write_bytes(damaged)
            assert buffer_file.read_buffers(path, b"key") is None


@pytest.mark.parametrize("value", [os.getpid, eval, np.ndarray, pickling.pickled, Database, Embedder])
def test_only_data_classes_are_admitted(value):
    with pytest.raises(pickle.PickleError, match="data classes"):
        pickling.unpickled([np.frombuffer(pickle.dumps(value), np.uint8)], Settings())
    with pytest.raises(pickle.PickleError, match="data classes"):
        pickling.pickled(value)


def test_a_loaded_array_is_freed_once_it_is_replaced():
    buffers = [buffer.copy() for buffer in pickling.pickled([np.arange(9), Settings()])]
    state, memory = pickling.unpickled(buffers, Settings()), weakref.ref(buffers[1])
    assert state.pop(0).tolist() == list(range(9))
    del buffers
    assert memory() is None


def test_arrays_that_share_memory_are_refused():
    with pytest.raises(pickle.PickleError, match="share memory"):
        pickling.pickled([whole := np.arange(9), whole[3:]])


@pytest.mark.parametrize("asks", [False, True])
def test_memory_is_not_saved_after_an_interrupted_change(site, file, monkeypatch, asks):
    error = KeyboardInterrupt if asks else DamagedStoreError

    def interrupted(neighbours, *_):
        neighbours.index.remove("b")
        raise error

    site.open().send(*tagged("d"))
    with monkeypatch.context() as patch, pytest.raises(error):
        patch.setattr(Neighbours, "put", interrupted)
        if asks:
            with site.catalogue.live() as live:
                interrupted(live.neighbours)
        site.send(edit("a", NOW, labels=["shared", "more"]))
    site.restart()
    assert not site.worker.cache.was_loaded and site.similar("c") == ["a", "b", "d"]


@pytest.mark.parametrize("is_foreseen", [False, True])
def test_a_full_disk_does_not_fail_a_stop(site, monkeypatch, caplog, is_foreseen):
    def write_half(path, *_):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    site.open().send(*tagged("a", "b"))
    if is_foreseen:
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    else:
        monkeypatch.setattr(cache, "write_buffers", write_half)
    site.close()
    assert not (site.folder / CACHE).exists() and "was not written" in caplog.text
    assert site.open().similar("a") == ["b"]


def test_a_server_answers_while_it_warms_up_but_is_not_idle(site, file, monkeypatch):
    monkeypatch.setattr(warming, "loading", nullcontext)  # it would freeze the heap of the tests
    monkeypatch.setattr(warming, "warm_up", lambda: None)
    warming.Warming(site.open().worker).run_in_background()
    assert site.similar("a") == ["b", "c"] and not site.status().idle
    site.send()
    assert site.status().idle
