"""An erase outlives a move to another store, and the restore of an old backup."""

import shutil
from hashlib import sha256

from confluent_kafka import OFFSET_END, TopicPartition

from tests.support.events import NOW, did, erase, profile, publish
from tests.support.redis_keys import values

READER = "reader-of-secrets"


def test_an_export_carries_erases_by_hash(command):
    history = [did(READER, "a"), profile(READER, signals="x")]
    command.load(publish("a"), *history, did("other", "a"), erase(READER))
    exported = command.run("export", "--events").stdout
    assert READER not in exported

    empty, stale = command.beside("empty"), command.beside("stale")
    empty.load(*exported.splitlines())
    empty.load(*history)
    stale.load(*history, did(READER, "a", "no such action"), status=1)
    stale.load(*exported.splitlines())
    for site in (empty, stale):
        status = site.json("status")
        assert (status["readers"], status["rejected"], status["notes"]) == (1, 0, [])
        assert site.run("export", "--events").stdout == exported


def test_an_erase_by_hash_that_leaves_a_later_action_counts_as_overruled(command):
    command.load(publish("a"), did(READER, "a", at=NOW - 10), did(READER, "a", at=NOW + 10))
    command.load({"event": "erase", "reader_hash": sha256(READER.encode()).hexdigest()[:32], "at": NOW})
    assert command.json("status")["overruled_erases"] == 1
    command.load(erase(READER, NOW + 20))
    assert command.json("status")["overruled_erases"] == 0


def test_an_old_backup_brings_no_erased_reader_back(command, kafka, redis):
    connections, topic = ("--kafka", kafka.address, "--redis", redis.url), f"{command.prefix}.feedback"
    with command.serve(*connections) as server:
        server.send(publish("a"), did(READER, "a"), did("offline", "a"), did("other", "a"))
        command.run("backup", "saved")
        server.send(erase(READER))
    command.load(erase("offline", NOW))
    with server:
        server.idle()
    # What the topic's retention does after 30 days.
    for deleted in kafka.admin.delete_records(
        [TopicPartition(topic, n, OFFSET_END) for n in range(6)]
    ).values():
        deleted.result()
    shutil.rmtree(command.data)
    shutil.copytree(command.folder / "saved", command.data)
    with command.serve(*connections, "--take-over") as server:
        assert server.idle()["readers"] == 1
        assert server.client.get("/reader", params={"id": READER}).json()["actions"] == []
    assert list(values(redis, f"{command.prefix}:feed:default:")) == ["other"]
