"""Keys on several workers. Each is a store in this process, whose exchange runs when the test says."""

import shutil
import uuid
from contextlib import suppress

import pytest
from confluent_kafka import KafkaException

from schemas.errors import UnavailableError, UsageError
from schemas.keys import KeyRequest
from streams.kafka import cluster
from streams.service.folder import SNAPSHOTS
from streams.service.key_exchange import KeyExchange
from streams.service.operations import Service
from streams.service.worker import Connections, Worker
from tests.servers.processes import free_port, wait_for
from tests.support.site import Site
from tests.support.topics import everything_in, produce


@pytest.fixture
def prefix():
    return f"test-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def start(tmp_path, kafka, prefix):
    sites = {}

    def start(name, address=kafka.address, share=True):
        (tmp_path / name).mkdir(exist_ok=True)
        site = sites.setdefault(name, Site(tmp_path / name))
        return site.open(f'prefix = "{prefix}"', Connections(kafka=address, share=share))

    yield start
    for site in sites.values():
        site.close()


def add(site, name):
    return site.service.add_key(KeyRequest(name=name, role="read"))


def follow(site, until=lambda: True):
    (exchange,) = (task for task in site.worker.tasks if isinstance(task, KeyExchange))
    wait_for(lambda: exchange.step() or (not exchange.waiting() and until()), "the keys")
    return site


def accepts(site, *made):
    return [site.worker.keys.caller(one.key) is not None for one in made]


def stop(site):
    """Open it as a command does."""
    site.close()
    site.worker = Worker(site.folder, None, clock=lambda: site.now)
    site.service = Service(site.worker)
    return site


def test_running_new_and_returning_workers_agree(start, kafka, prefix):
    first, second, away = (follow(start(name)) for name in ("first", "second", "away"))
    produce(kafka, f"{prefix}.features", [b"no key", None], key="key:1", partition=1)
    kept, ended = add(first, "kept"), add(first, "ended")
    with pytest.raises(UsageError, match="exists"):
        add(second, "kept")
    follow(away, lambda: accepts(away, kept, ended) == [True, True]).close()
    second.service.remove_key("ended")
    follow(first, lambda: accepts(first, kept, ended) == [True, False])
    for name in ("away", "new"):
        with pytest.raises(UnavailableError):
            accepts(site := start(name), ended)
        assert accepts(follow(site), kept, ended) == [True, False]
    assert not any(
        kept.key.encode() in (one.value() or b"") for one in everything_in(kafka, f"{prefix}.features")
    )


def test_changes_on_a_stopped_workers_folder_wait_for_its_start(start):
    running, stopped = follow(start("running")), start("stopped")
    leaked = add(running, "leaked")
    stop(follow(stopped))
    late, twin, other_twin = add(stopped, "late"), add(stopped, "twin"), add(running, "twin")
    assert "runs again" in late.note and other_twin.note is None
    with pytest.raises(UnavailableError, match="other workers accept it until"):
        stopped.service.remove_key("leaked")
    running.now += 1
    running.service.remove_key("twin")
    assert accepts(follow(start("stopped")), late, leaked, twin, other_twin) == [True, False, False, False]
    follow(running, lambda: accepts(running, late, leaked, twin) == [True, False, False])


def test_a_restored_backup_learns_of_a_removal_also_from_a_new_topic(start, kafka, prefix, tmp_path):
    worker = follow(start("worker"))
    kept, ended = add(worker, "kept"), add(worker, "ended")
    backup = wait_for(lambda: snapshot(worker), "the topics")
    for name in ("shared", "alone", "later"):
        shutil.copytree(backup, tmp_path / name)
    worker.service.remove_key("ended")
    assert accepts(follow(start("shared")), kept, ended) == [True, False]
    assert accepts(follow(start("alone", share=False)), kept, ended) == [True, False]

    features = f"{prefix}.features"
    kafka.admin.delete_topics([features])[features].result()
    wait_for(lambda: features not in kafka.admin.list_topics(timeout=5).topics, "the topic to go")
    assert accepts(follow(start("alone", share=False)), kept, ended) == [True, False]
    later = follow(start("later"))  # it is the first to write to the new topic
    follow(worker, lambda: accepts(follow(later), kept, ended) == [True, False])
    assert accepts(worker, kept, ended) == [True, False]


def snapshot(site):
    link = site.worker.deployment.cluster
    with suppress(KafkaException, UnavailableError):  # a new topic takes a moment to appear
        link.set_up_topics([link.topics.feedback, *link.topics.shared])
        return site.folder / SNAPSHOTS / site.service.snapshot()


def test_a_removal_while_kafka_is_away_says_so_and_is_sent_later(start, monkeypatch):
    other, cut_off = follow(start("other")), follow(start("cut-off"))
    key = add(cut_off, "cms")
    follow(other, lambda: accepts(other, key) == [True])
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "_ASK_SECONDS", 0.2)
        with pytest.raises(UnavailableError, match=r"has ended here.*reaches Kafka again"):
            start("cut-off", f"127.0.0.1:{free_port()}").service.remove_key("cms")
    follow(start("cut-off"))
    follow(other, lambda: accepts(other, key) == [False])
