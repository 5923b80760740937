"""Keys vanish from Redis one by one."""

import pytest

from tests.servers.processes import wait_for
from tests.support.command import Command
from tests.support.events import BY_LABELS, did, publish, tagged, unpublish
from tests.support.redis_keys import listed, values
from tests.support.redis_users import least_privileged


def ours(redis):
    return {key for key in redis.client.keys("*") if ":writer" not in key}


def calls(redis, name):
    return redis.client.info("commandstats").get(f"cmdstat_{name}", {}).get("calls", 0)


def wait_for_rounds(redis, rounds):
    """An idle server looks at its tokens once a second."""
    goal = calls(redis, "watch") + rounds
    wait_for(lambda: calls(redis, "watch") >= goal, "the server to look at Redis")


@pytest.mark.parametrize("restricted", [False, True], ids=["any command", "no INFO or EXISTS"])
def test_deleted_keys_of_every_kind_come_back(command, redis, restricted):
    command.configure(BY_LABELS)
    url = least_privileged(redis, command.prefix) if restricted else redis.url
    with command.serve("--redis", url) as server:
        server.send(*tagged("a", "b", "gone"), did("ann", "a"), did("bob", "b"))
        server.send(unpublish("gone"))
        kinds = ["item", "similar", "tagged", "also-read", "blend"]
        names = [*(f"{kind}:default:a" for kind in kinds), "feed:default:ann", "trending:default:en"]
        keys = [f"{command.prefix}:{name}" for name in names]
        wait_for(lambda: listed(redis, command.prefix, kind="trending").get("en"), "what is trending")
        server.idle()
        before = ours(redis)
        assert redis.client.delete(*keys) == len(keys)
        wait_for(lambda: ours(redis) == before, "the keys to come back", 20)
        assert server.idle()["problems"] == []
        assert listed(redis, command.prefix) == {"a": ["b"], "b": ["a"]}


def test_a_redis_that_is_too_small_is_named_spared_and_repaired_when_it_grows(command, redis):
    command.configure("top_k = 20\n" + BY_LABELS)
    command.load(*(publish(f"item-{n:0100}", labels=[f"group {n // 20}"]) for n in range(400)))
    with command.serve("--redis", redis.url) as server:
        server.idle()
        whole = ours(redis)
        redis.client.config_set("maxmemory-policy", "allkeys-random")
        wait_for(lambda: "allkeys-random" in str(server.status()["problems"]), "the problem", 20)
        assert server.status()["idle"] and server.stranger.get("/healthz").json()["ok"]

        written = calls(redis, "set")
        redis.client.config_set("maxmemory", redis.client.info()["used_memory"] - 300_000)
        wait_for(lambda: "keep disappearing" in str(server.status()["problems"]), "the problem")
        server.idle()
        assert calls(redis, "set") > written

        # Now it rests, even when its own token goes with other keys.
        written, writer = calls(redis, "set"), f"{command.prefix}:writer"
        with redis.client.pipeline() as at_once:
            limit = int(redis.client.config_get("maxmemory")["maxmemory"])
            at_once.delete(writer).config_set("maxmemory", limit - 400_000).execute()
        wait_for(lambda: redis.client.exists(writer), "the token")
        wait_for_rounds(redis, 2)
        assert calls(redis, "set") == written

        redis.client.config_set("maxmemory", 0)
        wait_for(lambda: ours(redis) == whole, "the keys to come back")
        assert values(redis, f"{command.prefix}:similar:default:") == server.lists()


def test_keys_without_their_writer_are_not_free_for_another_folder(command, redis, tmp_path):
    (tmp_path / "staging").mkdir()
    staging = Command(tmp_path / "staging")
    staging.config = command.config
    with command.serve("--redis", redis.url) as server:
        server.send(*tagged("a", "b"))
    before = ours(redis)
    redis.client.delete(f"{command.prefix}:writer")
    refusal = staging.run("serve", "--port", 0, "--redis", redis.url, status=2, timeout=30)
    assert "--take-over" in refusal.stderr and ours(redis) == before
    with server:
        server.send(unpublish("a"))
        assert listed(redis, command.prefix) == {"b": []}
