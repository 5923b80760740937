"""A Redis at its `maxmemory` refuses writes, and still takes deletions."""

import time

import pytest

from tests.servers.processes import wait_for
from tests.support.command import workers
from tests.support.events import BY_LABELS, NOW, context, did, edit, erase, publish, tagged, unpublish
from tests.support.redis_keys import values
from tests.support.redis_users import least_privileged

SETTINGS = "top_k = 3\n" + BY_LABELS + context("paid", 'includes = ["default"]', labels=1)


def keys_of(redis, id, context="*"):
    return redis.client.keys(f"*:{context}:{id}")


def wait_until_gone(redis, id, context="*"):
    wait_for(lambda: not keys_of(redis, id, context), f"the keys of {id} to go", 20)


def says_full(server):
    status = server.status()
    return not status["idle"] and any("is full" in problem for problem in status["problems"])


@pytest.mark.parametrize("scripts", [True, False], ids=["with scripts", "without scripts"])
def test_every_deletion_gets_through(command, redis, scripts):
    command.configure(SETTINGS)
    url = redis.url if scripts else least_privileged(redis, command.prefix)
    with command.serve("--redis", url) as server:
        server.send(*tagged("down", "moved", "early", "kept"), did("ann", "kept"), did("bob", "kept"))
        assert all(keys_of(redis, id, "default") for id in ("down", "moved", "early", "ann", "bob"))
        redis.client.config_set("maxmemory", 1)
        backlog = [publish(f"new{n}", labels=[f"pair {n // 2}"]) for n in range(600)]
        server.post(*backlog[:300], unpublish("down"), edit("moved", NOW, contexts="paid"), *backlog[300:])
        server.post(erase("ann", time.time()))
        wait_until_gone(redis, "down")
        wait_until_gone(redis, "moved", "default")
        wait_until_gone(redis, "ann")
        wait_for(lambda: says_full(server), "the problem")
        assert len(keys_of(redis, "moved")) == 5 and len(keys_of(redis, "kept")) == 10

    command.load(unpublish("early"), erase("bob", time.time()))
    with server:  # Redis is full from the start
        wait_until_gone(redis, "early")
        wait_until_gone(redis, "bob")
        wait_for(lambda: says_full(server), "the problem")
        redis.client.config_set("maxmemory", 0)
        assert server.idle()["problems"] == []
        for name in ("default", "paid"):
            assert values(redis, f"{command.prefix}:similar:{name}:") == server.lists(name)
            assert values(redis, f"{command.prefix}:item:{name}:").keys() == server.lists(name).keys()

        # Another store has taken over, so the keys are no longer ours to delete.
        with redis.client.pipeline() as at_once:
            at_once.set(f"{command.prefix}:writer", "another:store").config_set("maxmemory", 1).execute()
        assert server.process.wait(30) == 2
    command.load(unpublish("kept"))
    command.run("serve", "--port", 0, "--redis", url, status=2, timeout=60)
    assert len(keys_of(redis, "kept")) == 10


def test_a_worker_deletes_in_the_parts_that_it_gains_and_in_no_others(tmp_path, kafka, redis):
    (command,), (server,) = workers(tmp_path, 1, BY_LABELS, kafka, redis)
    ids, tokens = [f"n{n}" for n in range(64)], [f"{command.prefix}:writer:{part}" for part in range(32)]

    def epochs():
        return [int(token.partition(":")[0]) for token in redis.client.mget(tokens)]

    def left():
        return len(redis.client.keys("*:item:*"))

    with server:
        wait_for(lambda: server.post(*tagged(*ids)).is_success, "the events to be taken")
        server.idle()
        server.process.terminate()
        server.process.wait(60)
    before = epochs()
    redis.client.mset(dict.fromkeys(tokens[16:], f"{2**60}:successor"))
    redis.client.config_set("maxmemory", 1)
    with server:
        wait_for(lambda: server.post(*map(unpublish, ids)).is_success, "the events to be taken")
        wait_for(lambda: left() < len(ids), "the takedowns", 30)
        wait_for(lambda: server.status()["items"] == 0 and says_full(server), "the problem")
        # Its new epochs fence the last owner, although Redis has no room.
        assert all(new > old for new, old in zip(epochs()[:16], before, strict=False))
        redis.client.config_set("maxmemory", 0)
        server.idle()
        assert 0 < left() < len(ids) and set(epochs()[16:]) == {2**60}
