"""Kafka and Redis go away, forget, and bring bad records."""

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from schemas import limits
from tests.servers.processes import KafkaBroker, wait_for
from tests.support.events import EARLIER, edit, publish, tagged
from tests.support.ledger import SETTINGS, Ledger
from tests.support.topics import create, produce


def health(server):
    return server.stranger.get("/healthz").json()


@pytest.mark.slow
def test_both_are_down_at_the_start_and_each_goes_away_under_load(command, tmp_path, redis):
    command.configure(SETTINGS)
    ledger = Ledger(5)
    with KafkaBroker(tmp_path) as kafka:
        kafka.kill()
        redis.kill()
        with command.serve("--kafka", kafka.address, "--redis", redis.url) as server:
            assert not ledger.offer(server, [publish("never")])
            assert health(server) == {"ok": False, "kafka": False, "redis": False}
            kafka.start()
            ledger.send(server, 500)
            redis.start()
            ledger.send(server, 500)
            redis.kill()
            ledger.send(server, 500)
            wait_for(
                lambda: health(server) == {"ok": False, "kafka": True, "redis": False},
                "the truth about Redis",
            )
            redis.start()
            ledger.send(server, 500)
            wait_for(server.lists, "the first lists")
            kafka.kill()
            wait_for(
                lambda: health(server) == {"ok": False, "kafka": False, "redis": True},
                "the truth about Kafka",
            )
            assert server.lists() and not server.status()["idle"]
            kafka.start()
            ledger.send(server, 100)
            ledger.check([server], redis, command.prefix)


def test_poison_records_stop_nothing(command, kafka, redis):
    command.configure(SETTINGS)
    oversized = b'{"event": "publish", "id": "big", "text": "%s"}' % (b"x" * limits.EVENT_BYTES)
    poison = [None, b"", b"\xff\xfe{", "null", "{not json", '{"a":' * 20_000, oversized, publish(None)]
    ledger, topics = Ledger(6), [f"{command.prefix}.content", f"{command.prefix}.feedback"]
    for topic in topics:
        create(kafka, topic, **{"max.message.bytes": str(10 * limits.MIB)})
    with command.serve("--kafka", kafka.address, "--redis", redis.url) as server:
        for topic in topics:
            ledger.send(server, 200)
            produce(kafka, topic, poison)
        ledger.send(server, 200)
        ledger.check([server], redis, command.prefix)
        assert server.status()["rejected"] == 2 * len(poison)


def test_nothing_is_skipped_silently_when_the_topic_changes(command, kafka, redis):
    command.configure(SETTINGS)
    ledger, topic = Ledger(10), f"{command.prefix}.content"
    server = command.serve("--kafka", kafka.address, "--redis", redis.url)

    def produce_to_the_new_partition(*ids):
        produce(kafka, topic, tagged(*ids), partition=1)
        ledger.acknowledged += tagged(ids[-1])

    with server:
        ledger.send(server, 300)
        kafka.admin.create_partitions([NewPartitions(topic, 2)])[topic].result()
        produce_to_the_new_partition("first")
        ledger.check([server], redis, command.prefix)
    produce_to_the_new_partition("dropped", "kept")
    (deleted,) = kafka.admin.delete_records([TopicPartition(topic, 1, 2)]).values()
    deleted.result()
    with server:
        ledger.check([server], redis, command.prefix)
        assert "offsets 1 to 1 were deleted" in command.json("rejected")["reason"]
        kafka.admin.delete_topics([topic])[topic].result()
        ledger.send(server, 300)
        ledger.check([server], redis, command.prefix)
        assert "it is a new topic" in command.json("rejected", "--limit", 1)["reason"]


@pytest.mark.slow
def test_redis_comes_back_with_old_data_and_only_one_write_a_key_has_waited(command, kafka, redis):
    command.configure(SETTINGS)
    ledger = Ledger(11)
    with command.serve("--kafka", kafka.address, "--redis", redis.url) as server:
        ledger.send(server, 300)
        server.idle()
        redis.client.save()
        ledger.send(server, 300)
        server.idle()
        redis.kill()
        edits = [edit(f"n{n % ledger.ids}", EARLIER + n, title=str(n)) for n in range(20_000)]
        wait_for(lambda: health(server)["redis"] is False, "the truth about Redis")
        assert ledger.offer(server, edits) and server.status()["pending"]["events"]
        wait_for(lambda: not any(map(server.status()["pending"].get, ("events", "items"))), "the edits")
        assert server.status()["pending"]["deliveries"] < 10 * ledger.ids
        redis.start()
        ledger.check([server], redis, command.prefix)
