"""Several workers in one consumer group."""

import signal
from collections import Counter
from contextlib import ExitStack

import pytest
from confluent_kafka.admin import NewPartitions

from recsys_core.store.tables import Transaction
from streams.sinks.fencing import SharedFence, WriterStore
from tests.servers.processes import wait_for
from tests.support.command import workers
from tests.support.events import EARLIER, NOW, edit, publish, tagged, unpublish
from tests.support.ledger import SETTINGS, Ledger, settle
from tests.support.redis_keys import values
from tests.support.topics import consume, create, everything_in, produce


def parts(server):
    return server.status()["share"]["parts"]


def test_three_workers_end_exact_when_the_leader_is_killed_mid_stream(tmp_path, kafka, redis):
    ledger = Ledger(7, ids=150, settings="top_k = 4\ntags.votes = 1\n")
    (command, *_), servers = workers(tmp_path, 3, ledger.settings, kafka, redis)
    with ExitStack() as running:
        for server in servers:
            ledger.send(running.enter_context(server), 400)
        ledger.check(servers, redis, command.prefix)
        assert sorted(len(parts(server)) for server in servers) == [10, 11, 11]
        leader, *others = sorted(servers, key=parts)
        ledger.send(leader, 500)
        leader.kill()
        for server in others * 2:
            ledger.send(server, 300)
        ledger.check(others, redis, command.prefix)
        leader.start()
        others[0].process.terminate()
        ledger.send(leader, 300)
        ledger.check([leader, others[1]], redis, command.prefix)


@pytest.mark.usefixtures("fresh_processes")
@pytest.mark.slow
def test_a_worker_that_was_frozen_cannot_overwrite_its_successor(tmp_path, kafka, redis):
    ledger = Ledger(8, ids=100)
    (command, _), (frozen, other) = workers(tmp_path, 2, SETTINGS, kafka, redis)
    with frozen, other:
        assert ledger.offer(other, tagged(*range(100)))
        settle([frozen, other])
        assert ledger.offer(other, tagged(*range(100, 400)))  # which leaves it much to write
        frozen.process.send_signal(signal.SIGSTOP)
        wait_for(lambda: len(parts(other)) == 32, "its parts to move")
        ledger.send(other, 300)
        assert ledger.offer(other, [edit("busy", EARLIER + n) for n in range(60_000)])  # and much to read
        assert ledger.offer(other, [unpublish(n, NOW) for n in range(400)])
        settle([other])
        redis.client.config_set("notify-keyspace-events", "K$")
        watcher = redis.client.pubsub(ignore_subscribe_messages=True)
        watcher.psubscribe("__keyspace@0__:*:default:[0-9]*")
        frozen.process.send_signal(signal.SIGCONT)
        ledger.check([frozen, other], redis, command.prefix)
    redis.client.set("canary:default:0", 1)
    assert wait_for(watcher.get_message, "a write")["channel"].endswith("canary:default:0")


def test_a_higher_epoch_in_redis_takes_a_part_away(site):
    store = WriterStore(Transaction(site.open().worker.database), "seealso")
    fence = SharedFence(store, lambda: {1: 50, 2: 50}, lambda: "workers")
    found = fence.tokens(frozenset()) | {"seealso:writer:1": "51:x", "seealso:writer:2": "49:x"}
    assert fence.judge(found)[:3] == ({2}, {2}, False)


def test_each_text_is_embedded_by_one_worker(tmp_path, kafka, redis):
    (command, _), servers = workers(tmp_path, 2, "[embedding]", kafka, redis)
    events = [publish(n, title=f"Ferry number {n} sails") for n in range(40)]
    with command.serve("--kafka", kafka.address) as alone:
        alone.send(*events[:20])
    with servers[0]:
        settle(servers[:1])
    with servers[0], servers[1]:
        settle(servers)
        servers[0].post(*events[20:])
        settle(servers)
        assert servers[0].lists() == servers[1].lists() == values(redis, f"{command.prefix}:similar:default:")
        assert servers[1].client.get("/explain?id=1&other=2").json()["signals"]["semantic"]["value"] > 0.5
    keys = Counter(record.key().decode() for record in everything_in(kafka, f"{command.prefix}.features"))
    assert {key: n for key, n in keys.items() if "vector" in key} == {f"vector:{n}": 1 for n in range(40)}


def test_workers_say_what_is_wrong_with_their_topics(tmp_path, kafka, redis):
    (command, empty), (server, _) = workers(tmp_path, 2, SETTINGS, kafka, redis)
    ledger, content, features = Ledger(14), f"{command.prefix}.content", f"{command.prefix}.features"
    create(kafka, features, 6, **{"cleanup.policy": "compact"})
    with server:
        ledger.send(server, 300)
        produce(kafka, content, ["{}"])
        wait_for(lambda: "has 6 partitions" in str(server.status()["problems"]), "the problem")
        kafka.admin.create_partitions([NewPartitions(features, 32)])[features].result()
        ledger.check([server], redis, command.prefix)
        assert consume(kafka, f"{command.prefix}.dead", 1)[0].value() == b"{}"
        kafka.admin.delete_topics([content])[content].result()
        ledger.send(server, 100)
        joining = "serve", "--port", 0, "--share", "--kafka", kafka.address, "--redis", redis.url
        assert "start from a backup" in empty.run(*joining, status=2).stderr
        ledger.check([server], redis, command.prefix)


def test_workers_with_different_settings_say_so_while_both_run(tmp_path, kafka, redis):
    (_, changed), (server, other) = workers(tmp_path, 2, "", kafka, redis)
    changed.configure("top_k = 7")
    with server:
        with other:
            wait_for(lambda: "other settings" in str(server.status()["problems"]), "the problem")
        wait_for(lambda: not server.status()["problems"], "its end")
