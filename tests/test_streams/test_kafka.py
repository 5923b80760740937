"""`serve` on a real broker and a real Redis."""

import json
import os
import random
import shutil
import time
from contextlib import closing

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

from streams.kafka import recovery
from tests.servers.processes import KafkaBroker, wait_for
from tests.support.events import BY_LABELS, as_bytes, did, erase, publish, tagged, unpublish
from tests.support.random_events import random_events
from tests.support.redis_keys import listed, values
from tests.support.topics import config_of, consume, create, produce


def test_from_kafka_to_redis(command, kafka, redis):
    command.configure(BY_LABELS)
    command.load(*tagged("imported"))
    topic = f"{command.prefix}.content"
    with command.serve("--kafka", kafka.address, "--redis", redis.url) as server:
        assert server.idle()["problems"] == []
        content, dead = config_of(kafka, topic), config_of(kafka, f"{command.prefix}.dead")
        assert (content["cleanup.policy"], content["retention.ms"], dead["retention.ms"]) == (
            "delete",
            "-1",
            "2592000000",
        )

        produce(kafka, topic, tagged("live"))
        server.idle()
        assert listed(redis, command.prefix) == {"imported": ["live"], "live": ["imported"]}

        # Neither the event's time nor the record's may keep a takedown from counting.
        ahead = time.time() + 1800
        produce(kafka, topic, tagged("live", at=ahead), timestamp=int(ahead * 1000))
        produce(kafka, topic, [{"event": "unpublish", "id": "live"}])
        server.idle()
        assert listed(redis, command.prefix) == {"imported": []}


def test_http_and_import_go_through_the_topic(command, kafka):
    with command.serve("--kafka", kafka.address) as server:
        server.send({"event": "unpublish", "id": "a"}, publish("big", html=f"<img src='{'x' * 7_000_000}'>"))
        dump = command.write({"event": "publish", "id": "a"}, {"event": "publish", "id": "b"})
        os.utime(dump, (time.time() - 3600,) * 2)
        command.run("import", dump)
        assert sorted(server.lists()) == ["b", "big"]
    assert [message.key() for message in consume(kafka, f"{command.prefix}.content", 4)] == [
        b"a",
        b"big",
        b"a",
        b"b",
    ]


def test_bad_records_are_kept_and_sent_to_the_dead_topic(command, kafka):
    topic = f"{command.prefix}.content"
    with command.serve("--kafka", kafka.address) as server:
        server.idle()
        odd_headers = {"seealso-file-time": "nan", "seealso-origin": b"\xff", "other": None}
        produce(kafka, topic, [publish("a"), None, b"\xff", "[" * 50_000, publish("b")], headers=odd_headers)
        assert (server.idle()["items"], server.idle()["rejected"]) == (2, 3)
        assert server.post("{}").status_code == 422
        server.idle()
    letters = consume(kafka, f"{command.prefix}.dead", 4)
    origins = [dict(letter.headers())["origin"].decode() for letter in letters]
    assert origins == [f"{topic}:0:1", f"{topic}:0:2", f"{topic}:0:3", "request:1"]
    assert letters[1].value() == b"\xff" and b"UTF-8" in dict(letters[1].headers())["reason"]


def test_a_deleted_dead_topic_is_made_again(command, kafka):
    dead = f"{command.prefix}.dead"
    with command.serve("--kafka", kafka.address) as server:
        server.idle()
        kafka.admin.delete_topics([dead])[dead].result()
        server.post("{}")
        server.idle()
    assert [letter.value() for letter in consume(kafka, dead, 1)] == [b"{}"]


@pytest.mark.slow
def test_kills_under_load_lose_nothing_and_count_nothing_twice(command, kafka, redis, site):
    rng, topic = random.Random(1), f"{command.prefix}.content"
    settings = "top_k = 4\n[contexts.default]\nweights = { labels = 1, semantic = 1, date = 1 }\n"
    command.configure(settings)
    create(kafka, topic, partitions=3)
    content = (event for event in random_events(rng, 3500, ids=300) if "reader" not in event)
    events = [{**event, "expires_at": None, "counted": 1} for event in content]
    rng.shuffle(events)
    server = command.serve("--kafka", kafka.address, "--redis", redis.url)
    for start in range(0, len(events), 1000):
        with server:
            produce(kafka, topic, events[start : start + 1000])
            time.sleep(rng.random() * 0.4)
    with server:
        assert server.idle()["ignored_fields"]["counted"] == sum(e["event"] != "unpublish" for e in events)
        assert values(redis, f"{command.prefix}:similar:default:") == server.lists()
        assert command.json("verify")["faults"] == []
    site.now = time.time()
    site.open(settings).send(*events)
    assert listed(redis, command.prefix) == site.lists()


def test_a_topic_set_up_wrongly_is_reported_and_its_size_limit_rejects_one_event(command, kafka):
    create(kafka, f"{command.prefix}.content", **{"retention.ms": "86400000"})
    with command.serve("--kafka", kafka.address) as server:
        assert "retention.ms=86400000 and should have -1" in server.idle()["problems"][0]
        incompressible = random.Random(0).randbytes(1_000_000).hex()
        receipt = server.post(publish("a"), publish("big", text=incompressible), publish("b")).json()
        assert receipt["accepted"] == 2 and "max.message.bytes" in receipt["errors"][0]["reason"]
        assert server.idle()["items"] == 2


def test_transactions_count_only_when_committed(command, kafka):
    with command.serve("--kafka", kafka.address) as server:
        server.idle()
        producer = Producer({"bootstrap.servers": kafka.address, "transactional.id": command.prefix})
        producer.init_transactions(60)
        for id, finish in [
            ("aborted", producer.abort_transaction),
            ("committed", producer.commit_transaction),
        ]:
            producer.begin_transaction()
            producer.produce(f"{command.prefix}.content", as_bytes(publish(id)))
            producer.flush(30)
            finish(30)
        wait_for(lambda: server.idle()["items"], "the committed event")
        assert list(server.lists()) == ["committed"]


def test_offsets_that_stay_pending_do_not_keep_a_partition_from_its_next_owner(command, kafka, monkeypatch):
    monkeypatch.setattr(recovery, "_ASK_SECONDS", 2)
    name, broker = command.prefix, {"bootstrap.servers": kafka.address}
    create(kafka, name)
    with (
        closing(Consumer(broker | {"group.id": name})) as member,
        closing(Consumer(broker | {"group.id": name, "isolation.level": "read_uncommitted"})) as onlooker,
    ):
        onlooker.commit(offsets=[TopicPartition(name, 0, 3)], asynchronous=False)
        producer = Producer(broker | {"transactional.id": name})
        producer.init_transactions(60)
        producer.begin_transaction()
        producer.send_offsets_to_transaction(
            [TopicPartition(name, 0, 7)], member.consumer_group_metadata(), 30
        )
        assert recovery.final_offsets(member, onlooker, [TopicPartition(name, 0)])[0].offset == 3
        producer.abort_transaction(30)


def test_a_takedown_behind_an_open_transaction_is_not_idle(command, kafka):
    topic = f"{command.prefix}.content"
    with command.serve("--kafka", kafka.address) as server:
        server.send(publish("a"))
        producer = Producer({"bootstrap.servers": kafka.address, "transactional.id": command.prefix})
        producer.init_transactions(60)
        producer.begin_transaction()
        producer.produce(topic, as_bytes(publish("b")))
        producer.flush(30)
        produce(kafka, topic, [unpublish("a")])
        for _ in range(10):
            assert not server.status()["idle"] and list(server.lists()) == ["a"]
            time.sleep(0.2)
        producer.commit_transaction(30)
        server.idle()
        assert list(server.lists()) == ["b"]


def test_takedowns_and_erases_imported_while_stopped_outlive_a_rebuild_from_the_topics(command, kafka):
    with command.serve("--kafka", kafka.address) as server:
        server.send(*tagged("a", "b"), did("gone", "a"), did("stays", "a"))
    command.load(unpublish("b"), erase("gone"))
    with server:
        server.idle()
    shutil.rmtree(command.data)
    with server:
        assert (server.idle()["readers"], list(server.lists())) == (1, ["a"])
        assert server.client.get("/reader?id=gone").json()["actions"] == []


def test_schema_registry_framing_is_told_from_utf_16(command, kafka):
    event = as_bytes(publish("a"))
    framed = [b"\0" + id.to_bytes(4, "big") + event for id in (1, 100_001)]
    wide = [event.decode().encode(name) for name in ("utf-16", "utf-16-le", "utf-16-be")]
    with command.serve("--kafka", kafka.address) as server:
        server.idle()
        produce(kafka, f"{command.prefix}.content", [*framed, *wide])
        server.idle()
        rejects = map(json.loads, server.client.get("/rejected").content.splitlines())
        reasons = [reject["reason"] for reject in sorted(rejects, key=lambda reject: reject["origin"])]
    named = [("Schema Registry" in reason, "UTF-16" in reason) for reason in reasons]
    assert named == [(True, False)] * 2 + [(False, True)] * 3


@pytest.mark.slow
def test_without_a_broker_reads_go_on_and_nothing_is_acknowledged(command, tmp_path):
    command.load(*tagged("a", "b"))
    with KafkaBroker(tmp_path) as kafka, command.serve("--kafka", kafka.address) as server:
        server.idle()
        kafka.kill()
        assert server.post(*tagged("lost")).status_code == 503
        assert server.similar("a") == ["b"] and not server.status()["idle"]
        assert server.stranger.get("/healthz").json() == {"ok": False, "kafka": False}
        kafka.start()
        wait_for(lambda: server.post(*tagged("c")).status_code == 202, "the broker to take events")
        server.idle()
        assert server.similar("a") == ["b", "c"]
