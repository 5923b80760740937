"""The name of Redis comes to mean another server, while our connections to the old one stay open."""

import pytest

from tests.servers.processes import RedisServer, wait_for
from tests.support.events import BY_LABELS, tagged, unpublish
from tests.support.forwarder import Forwarder
from tests.support.redis_keys import listed
from tests.support.redis_users import least_privileged

OPTIONS = "--save", "", "--repl-diskless-sync-delay", "0"


def follow(replica, primary):
    replica.client.replicaof("127.0.0.1", primary.port)
    wait_for(lambda: replica.client.info()["master_link_status"] == "up", "the replica to be in step")


def names_a_replica(server):
    status = server.status()
    return not status["idle"] and "replica" in str(status["problems"])


@pytest.mark.parametrize("info", [True, False], ids=["with INFO", "without INFO"])
def test_takedowns_reach_the_new_primary(command, tmp_path, info):
    command.configure(BY_LABELS)
    (tmp_path / "new").mkdir()
    with (
        RedisServer(tmp_path, OPTIONS) as old,
        RedisServer(tmp_path / "new", OPTIONS) as new,
        Forwarder(old.port) as name,
    ):
        least_privileged(new, command.prefix)
        url = old.url if info else least_privileged(old, command.prefix)
        with command.serve("--redis", url.replace(f":{old.port}/", f":{name.port}/")) as server:
            server.send(*tagged("a", "b", "c", "d"))
            follow(new, old)
            new.client.replicaof("NO", "ONE")
            follow(old, new)
            assert names_a_replica(server)  # although nothing waits, and the replica has all our keys
            server.post(unpublish("a"))
            name.target = new.port
            server.idle()
            assert listed(new, command.prefix).keys() == {"b", "c", "d"}

            # And back, to a server that missed the last write.
            old.client.replicaof("NO", "ONE")
            server.send(unpublish("b"))
            name.target = old.port
            follow(new, old)
            wait_for(lambda: not old.client.keys("*:b"), "the takedown", 30)
            server.idle()
            assert listed(old, command.prefix) == {"c": ["d"], "d": ["c"]}

            if info:
                new.client.replicaof("NO", "ONE")
                old.client.config_set("replica-read-only", "no")
                follow(old, new)
                assert names_a_replica(server)
