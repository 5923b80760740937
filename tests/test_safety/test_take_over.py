"""A take-over is one act, however long its flag stays in the environment."""

import re
import shutil

import pytest

from tests.servers.processes import free_port, wait_for
from tests.support.command import Command
from tests.support.events import tagged
from tests.support.redis_keys import listed

FLAG = {"SEEALSO_TAKE_OVER": "1"}


class Deployment(Command):
    """A data folder with one item, which has its name."""

    def __init__(self, folder, config, redis):
        folder.mkdir()
        super().__init__(folder)
        self.config, self.redis = config, redis

    def server(self, environment, *arguments):
        server = self.serve("--redis", self.redis.url, *arguments)
        server.environment |= environment
        return server

    def writes(self, environment, *arguments):
        with self.server(environment, *arguments) as server:
            server.send(*tagged(self.folder.name))

    def is_refused(self, environment):
        line = "serve", "--port", 0, "--redis", self.redis.url
        return self.run(*line, status=2, env=environment, timeout=30).stderr


@pytest.fixture
def deployment(command, redis, tmp_path):
    return lambda name: Deployment(tmp_path / name, command.config, redis)


@pytest.fixture
def owners(command, redis):
    return lambda: list(listed(redis, command.prefix))


def code_in(refusal):
    return re.search(r"--take-over-from\s+(\w+)", refusal)[1]


def test_two_deployments_do_not_take_turns(deployment, owners):
    production, staging = deployment("production"), deployment("staging")
    production.writes({})
    with staging.server(FLAG) as server:
        server.send(*tagged("staging"))
        assert owners() == ["staging"]
        production.writes({}, "--take-over")
        assert server.process.wait(30) == 2
    code = code_in(staging.is_refused(FLAG))  # its supervisor has started it again
    assert owners() == ["production"]

    again = FLAG | {"SEEALSO_TAKE_OVER_FROM": code}
    staging.writes(again)
    assert owners() == ["staging"]
    production.writes({}, "--take-over-from", code_in(production.is_refused(FLAG)))
    staging.is_refused(again)
    assert owners() == ["production"]


def test_a_container_that_starts_empty_takes_over_once(deployment, owners, command, redis):
    deployment("production").writes({})
    with deployment("first").server(FLAG) as server:
        server.send(*tagged("first"))
        # What Redis remembers of the take-over may be evicted like any key.
        kept = redis.client.keys(f"{command.prefix}:writer:*")
        for key in kept:
            redis.client.delete(key)
        wait_for(lambda: all(map(redis.client.exists, kept)), "the record to come back")
    second = deployment("second")
    second.is_refused(FLAG)
    second.is_refused(FLAG)  # with the folder that the refused start has left
    assert owners() == ["first"]


def test_a_crash_does_not_use_the_flag_up_and_a_start_without_it_renews_it(deployment, owners):
    lost, restored = deployment("lost"), deployment("restored")
    lost.writes({})
    # It cannot catch up with a Kafka that is away, so it dies before it has taken over.
    with restored.server(FLAG, "--kafka", f"127.0.0.1:{free_port()}") as server:
        wait_for(lambda: server.stranger.get("/healthz").json()["redis"], "it to have seen Redis")
    assert owners() == ["lost"]
    restored.writes(FLAG)
    assert owners() == ["restored"]

    restored.run("backup", "saved")
    copy = deployment("copy")
    shutil.copytree(restored.folder / "saved", copy.data)
    copy.is_refused(FLAG)
    restored.writes({})
    copy.writes(FLAG)
    assert sorted(owners()) == ["copy", "restored"]
