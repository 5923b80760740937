"""The process ends at the worst moment."""

import resource
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import psutil
import pytest
from redis.client import Pipeline

from recsys_core.store.database import Database
from streams.processors import content
from streams.service.worker import Connections
from tests.servers.processes import wait_for
from tests.support.command import Command
from tests.support.events import NOW, did, publish, unpublish
from tests.support.ledger import SETTINGS, Ledger
from tests.support.redis_keys import listed, values
from tests.support.site import Site


class CrashError(BaseException):
    pass


@pytest.mark.parametrize("after", [False, True], ids=["before", "after"])
def test_a_crash_at_each_write_to_the_store_or_to_redis(tmp_path, redis, monkeypatch, after):
    events = [*Ledger(1, ids=8).events(60), publish("last", NOW, counted=1), did("r", "last", counted=1)]
    left = [float("inf")]

    def crashing(write, writes):
        def wrapped(self, *arguments, **options):
            left[0] -= (counts := bool(writes(self)))
            if counts and left[0] == 0 and not after:
                raise CrashError
            written = write(self, *arguments, **options)
            if counts and left[0] == 0:
                raise CrashError
            return written

        return wrapped

    monkeypatch.setattr(Database, "write", crashing(Database.write, lambda _: True))
    monkeypatch.setattr(Pipeline, "execute", crashing(Pipeline.execute, len))
    monkeypatch.setattr(content, "_SLICE_SECONDS", 0)  # a commit for each step
    outcomes = []
    for writes in count(1):
        (folder := tmp_path / str(writes)).mkdir()
        redis.client.flushall()
        site = Site(folder).open(SETTINGS, Connections(redis=redis.url))
        site.accept(*events)
        left[0] = writes
        try:
            site.worker.catch_up()
        except CrashError:
            site.restart()
        crashed, left[0] = left[0] <= 0, float("inf")
        site.send()
        assert (site.faults(), site.status().ignored_fields) == ([], {"counted": 2})
        assert listed(redis) == site.lists()
        together = {id: site.scores(id, by="readers") for id in site.lists()}
        outcomes.append((values(redis, "seealso:similar:"), site.trending(language="any"), together))
        site.close()
        if not crashed:
            break
    assert len(outcomes) > 20 and outcomes == outcomes[-1:] * len(outcomes)


@pytest.mark.parametrize("through_kafka", [False, True])
def test_kills_at_random_moments(command, redis, through_kafka, request):
    command.configure(SETTINGS)
    log = ["--kafka", request.getfixturevalue("kafka").address] if through_kafka else []
    ledger, server, events = Ledger(2), command.serve("--redis", redis.url, *log), None
    for _ in range(3):
        with server:
            ledger.offer(server, events := events or ledger.events(50)) and (events := None)
            threading.Timer(ledger.rng.uniform(0.05, 0.5), server.process.kill).start()
            while ledger.offer(server, events := events or ledger.events(50)):
                events = None
    with server:
        assert ledger.offer(server, events)  # as a CMS does when it gets no answer
        ledger.check([server], redis, command.prefix)


@pytest.mark.usefixtures("fresh_processes")
def test_sigterm_delivers_what_was_accepted(command, redis):
    command.configure(SETTINGS)
    ledger = Ledger(12)
    with command.serve("--redis", redis.url) as server:
        ledger.send(server, 600)
        server.process.terminate()
        assert server.process.wait(60) == 0
    delivered = values(redis, f"{command.prefix}:similar:default:")
    with server:
        ledger.check([server], redis, command.prefix)
        assert server.lists() == delivered


def test_a_dead_trainer_a_second_process_and_a_staging_server_harm_nothing(command, redis, tmp_path):
    command.configure(SETTINGS)
    (tmp_path / "staging").mkdir()
    ledger, staging = Ledger(13), Command(tmp_path / "staging")
    staging.config = command.config
    with command.serve("--redis", redis.url) as server, ThreadPoolExecutor() as pool:
        ledger.send(server, 300)
        training = pool.submit(server.client.post, "/train")
        (trainer,) = wait_for(psutil.Process(server.process.pid).children, "the trainer")
        trainer.suspend()
        ledger.send(server, 300)
        ledger.check([server], redis, command.prefix)
        trainer.kill()
        assert training.result().json()["failed"]
        assert "already running" in command.run("serve", "--port", 0, status=2).stderr
        assert "--take-over" in staging.run("serve", "--port", 0, "--redis", redis.url, status=2).stderr
        ledger.send(server, 300)
        ledger.check([server], redis, command.prefix)


@pytest.mark.usefixtures("fresh_processes")
def test_a_full_disk_ends_the_server_and_loses_nothing_that_was_acknowledged(command, redis):
    command.configure(SETTINGS)
    ledger = Ledger(3)
    with command.serve("--redis", redis.url) as server:
        ledger.send(server, 200)
        # From here on, writing to a file fails once it has grown a little.
        most = max(path.stat().st_size for path in command.data.rglob("*")) + 200_000
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (most, most))
        while ledger.offer(server, events := ledger.events(20)):
            pass
        assert server.process.wait(60) == 1
    said = server.log.read_text()
    assert "cannot write to the data folder" in said and "Traceback" not in said
    with server:
        assert ledger.offer(server, events)
        ledger.check([server], redis, command.prefix)


@pytest.mark.parametrize("redis_survives", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_backup_and_kafka_replace_a_lost_folder_and_no_takedown_comes_back(
    command, kafka, redis, redis_survives
):
    command.configure(SETTINGS)
    ledger, connections = Ledger(4), ("--kafka", kafka.address, "--redis", redis.url)
    with command.serve(*connections) as server:
        assert ledger.offer(server, [publish("retracted")])
        server.idle()
        ledger.send(server, 500)
        command.run("backup", "saved")
        ledger.send(server, 3000)
        assert ledger.offer(server, [unpublish("retracted", NOW)])
        server.idle()
    assert "exists already" in command.run("backup", "saved", status=2).stderr
    shutil.rmtree(command.data)
    shutil.copytree(command.folder / "saved", command.data)
    if redis_survives:
        assert "--take-over" in command.run("serve", "--port", 0, *connections, status=2).stderr
    else:
        redis.client.flushall()
    redis.client.config_set("notify-keyspace-events", "K$")
    watcher = redis.client.pubsub(ignore_subscribe_messages=True)
    watcher.psubscribe("__keyspace@0__:*:retracted")
    with command.serve(*connections, *["--take-over"] * redis_survives) as server:
        ledger.check([server], redis, command.prefix)
    redis.client.set("canary:retracted", 1)
    assert wait_for(watcher.get_message, "a write")["channel"].endswith("canary:retracted")
