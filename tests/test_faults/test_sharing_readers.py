"""Readers are divided among the workers, and any worker answers for all of them."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from confluent_kafka import OFFSET_END, TopicPartition

from tests.servers.processes import wait_for
from tests.support import audience
from tests.support.command import finish, workers
from tests.support.events import did, erase, publish, tagged
from tests.support.ledger import SETTINGS, Ledger, settle
from tests.support.redis_keys import listed
from tests.support.topics import create, everything_in, produce


def cut(kafka, topic, partitions, offset=OFFSET_END):
    """What a topic's retention does."""
    for deleted in kafka.admin.delete_records(
        [TopicPartition(topic, n, offset) for n in range(partitions)]
    ).values():
        deleted.result()


def held_by(server):
    events = server.client.get("/export?events=true").text.splitlines()
    return {
        *(event for event in events if '"reader' in event),
        server.client.get("/report/flow").text,
        *server.lists(),
    }


@pytest.mark.slow
def test_a_store_that_ran_alone_hands_everything_over_and_takes_it_back(tmp_path, kafka, redis):
    ledger = Ledger(9)
    (command, other, third), (old, new, from_backup) = workers(tmp_path, 3, SETTINGS, kafka, redis)
    with command.serve("--redis", redis.url) as alone:
        ledger.send(alone, 400)
        assert alone.client.post("/events?source=blog", json=publish("post")).is_success
        ledger.acknowledged.append(publish("post"))
        assert alone.post("{not json").status_code == 422
        alone.idle()
    with old:
        ledger.send(old, 200)
        ledger.check([old], redis, command.prefix)
    assert "are in Kafka" in command.run("export", "--events", status=2).stderr
    assert "with --kafka" in command.run("serve", "--port", 0, status=2).stderr
    assert command.json("similar", "post")["items"]

    # Kafka has never had most of that feedback, and now forgets the rest.
    cut(kafka, f"{command.prefix}.feedback", 6)
    with new:
        ledger.check([new], redis, command.prefix)
        assert new.client.get("/import?source=blog").json()["id"] == "post"
        assert new.client.get("/rejected").json()["event"] == "{not json"
        assert len(everything_in(kafka, f"{command.prefix}.dead")) == 1
        ledger.send(new, 200)
        settle([new])
        other.run("backup", "saved")
        shutil.copytree(other.folder / "saved", third.data)
        with from_backup:
            ledger.send(from_backup, 200)
            ledger.check([new, from_backup], redis, command.prefix)
        settle([new])
        shutil.rmtree(other.folder / "saved")
        other.run("backup", "saved")

    connections = "--kafka", kafka.address, "--redis", redis.url
    assert "--take-over" in command.run("serve", "--port", 0, *connections, status=2).stderr
    with command.serve(*connections, "--take-over") as alone:
        ledger.check([alone], redis, command.prefix)
    shutil.rmtree(other.data)
    shutil.copytree(other.folder / "saved", other.data)
    redis.client.flushall()
    with other.serve("--redis", redis.url) as restored:
        ledger.check([restored], redis, command.prefix)


@pytest.mark.slow
def test_a_store_of_format_1_shares_readers_that_kafka_never_had(tmp_path, kafka, redis):
    (command, empty), _ = workers(tmp_path, 2, "", kafka, redis)
    shutil.unpack_archive(Path(__file__).parents[1] / "stores/format-1.zip", command.data)
    first = command.serve()
    first.command = first.command[:-2]  # with the settings that it remembers
    with first:
        first.idle()
        before = held_by(first)
        settings, feed = first.client.get("/settings").json(), first.feed("reader0")
    assert settings["prefix"] == "seealso"
    shutil.copytree(command.data, empty.data)  # as each of several workers had every reader
    second = empty.serve()
    second.command = second.command[:-2]
    for server in (first, second):
        server.command += ["--share", "--kafka", kafka.address]
    with first, second:
        settle([first, second])
        for server in (first, second):
            assert held_by(server) ^ before == set()
            assert server.feed("reader0") == feed and server.status()["model_version"] == 1


def test_a_reject_reaches_the_dead_topic_once_and_an_erase_every_worker(tmp_path, kafka, redis):
    (command, *_), (first, second, late) = workers(tmp_path, 3, SETTINGS, kafka, redis)
    with first, second:
        settle([first, second])
        produce(kafka, f"{command.prefix}.content", [*tagged("a", "b"), "bad content"])
        produce(
            kafka,
            f"{command.prefix}.feedback",
            [did("secret", "a"), did("secret", "a", "bad"), did("other", "a")],
        )
        assert second.post("bad request").status_code == 422
        settle([first, second])
        assert [server.status()["rejected"] for server in (first, second)] == [3, 3]
        assert first.client.get("/rejected").text == second.client.get("/rejected").text
        assert all(
            len(server.client.get("/reader?id=secret").json()["rejected"]) == 1 for server in (first, second)
        )
        assert (
            first.stranger.get("/peer/reader", params={"hash": "0" * 32, "history": True}).status_code == 401
        )

        first.post(erase("secret", time.time() + 1))
        settle([first, second])
        assert list(listed(redis, command.prefix, kind="feed")) == ["other"]
        assert second.client.delete("/rejected").json() == {"forgotten": 2}
        with late:  # it reads the bad content again
            settle([first, second, late])
            assert (late.status()["rejected"], late.status()["readers"]) == (0, 1)
    letters = sorted(letter.value()[:11] for letter in everything_in(kafka, f"{command.prefix}.dead"))
    assert letters == [b"bad content", b"bad request", b'{"event": "']
    latest = {
        record.key(): record.value() for record in everything_in(kafka, f"{command.prefix}.readers-changelog")
    }
    assert b"other" in b"".join(filter(None, latest.values())) and b"secret" not in b"".join(
        filter(None, latest.values())
    )


@pytest.mark.slow
def test_one_training_learns_from_every_partition_and_serves_on_every_worker(tmp_path, kafka, redis):
    (command, *_), (first, second, late) = workers(tmp_path, 3, "", kafka, redis)
    with first, second:
        settle([first, second])
        first.post(*audience.catalogue(), *audience.reading())
        settle([first, second])
        with ThreadPoolExecutor() as pool:
            reply = pool.submit(second.client.post, "/train", timeout=600)
            since = wait_for(lambda: first.status()["training_since"], "the other worker's training")
            assert second.status()["training_since"] == since
        training = reply.result().json()
        wait_for(lambda: not first.status()["training_since"], "the end of that training")
        assert training["outcome"] == "the new model is published"
        with late:
            settle([first, second, late])
            for server in (first, late):
                status = server.status()
                assert (status["model_version"], status["last_training"], status["problems"]) == (
                    1,
                    training,
                    [],
                )
                assert [server.feed(f"reader{n}") for n in range(9)] == [
                    second.feed(f"reader{n}") for n in range(9)
                ]
            assert '"version":1' in redis.client.get(f"{command.prefix}:model")


def test_an_empty_worker_does_not_join_after_the_content_topic_was_cut(tmp_path, kafka, redis):
    (command, empty), (server, _) = workers(tmp_path, 2, SETTINGS, kafka, redis)
    with server:
        wait_for(lambda: server.post(*tagged(*range(110))).is_success, "the events to be taken")
        settle([server])
        cut(kafka, f"{command.prefix}.content", 1, 50)
        line = empty.line("serve", "--port", 0, "--share", "--kafka", kafka.address, "--redis", redis.url)
        for _ in range(2):
            done = finish(line, timeout=90)
            assert done.returncode == 2 and "start from a backup" in done.stderr
        settle([server])
        assert len(listed(redis, command.prefix)) == 110


def test_readers_that_no_worker_has_taken_yet_come_back_too(tmp_path, kafka, redis):
    (command,), (server,) = workers(tmp_path, 1, SETTINGS, kafka, redis)
    command.load(publish("a"), *(did(n, "a") for n in range(50)))
    create(kafka, f"{command.prefix}.counters", 3)  # which keeps it from joining
    with server:
        wait_for(lambda: "has 3 partitions" in str(server.status()["problems"]), "the problem")
        wait_for(lambda: everything_in(kafka, f"{command.prefix}.readers"), "the handover")
    with command.serve("--kafka", kafka.address) as alone:
        assert alone.idle()["readers"] == 50
