"""Kafka and Redis go away, and bring bad records."""

from schemas import limits
from tests.servers.processes import KafkaBroker, wait_for
from tests.support.events import publish
from tests.support.ledger import SETTINGS, Ledger
from tests.support.topics import create, produce


def health(server):
    return server.stranger.get("/healthz").json()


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
