"""docker-compose.yaml without Docker: its settings, commands and health checks, run directly."""

import hmac
import json
import re
import sys
from pathlib import Path

import pytest

from streams.pixel.identity import may_speak_for
from tests.servers.install import POM
from tests.servers.processes import KafkaBroker, RedisServer, free_port, java, program
from tests.support.command import SEEALSO, TOKEN, Server, run
from tests.support.events import did, publish
from tests.support.ledger import settle
from tests.support.redis_keys import listed
from tests.support.topics import produce

ROOT = Path(__file__).parents[2]
WORKERS = ("seealso", "worker-2", "worker-3")


def running(**variables):
    """The services that `docker compose up` would start."""
    line = [program("docker-compose"), "-f", ROOT / "docker-compose.yaml", "config", "--format", "json"]
    services = json.loads(run(line, env={"SEEALSO_TOKEN": TOKEN, **variables}).stdout)["services"]
    return {name: one for name, one in services.items() if one.get("deploy", {}).get("replicas", 1)}


@pytest.fixture(scope="module")
def services():
    return running()


@pytest.fixture(scope="module")
def sharing():
    return running(SEEALSO_SHARE="1")


def test_one_server_runs_unless_three_are_asked_for(services, sharing):
    assert set(services) == {"kafka", "redis", "seealso"}
    assert set(sharing) == {"kafka", "redis", *WORKERS}
    assert services["seealso"]["volumes"] == sharing["seealso"]["volumes"]


def test_every_service_has_a_health_check_and_its_own_volume_and_port_on_loopback(sharing):
    volumes, ports = set(), set()
    for service in sharing.values():
        (volume,), (port,) = service["volumes"], service["ports"]
        assert service["healthcheck"]["test"] and port["host_ip"] == "127.0.0.1"
        volumes.add(volume["source"])
        ports.add(port["published"])
    assert len(volumes) == len(ports) == len(sharing)


def test_every_worker_gets_the_secrets_and_options_that_are_set():
    names = ("TOKEN", "SIGNING_KEY", "GHOST_SECRET", "STRAPI_SECRET", "TAKE_OVER_FROM", "JSON")
    given = {f"SEEALSO_{name}": f"a {name}" for name in names}
    services = running(SEEALSO_SHARE="1", **given)
    assert all(given.items() <= services[name]["environment"].items() for name in WORKERS)


def test_the_tests_use_the_kafka_version_of_the_image(services):
    assert f"<kafka.version>{services['kafka']['image'].removeprefix('apache/kafka:')}<" in POM.read_text()


def test_nobody_can_sign_with_a_key_that_was_not_set(services, monkeypatch):
    monkeypatch.setenv("SEEALSO_SIGNING_KEY", services["seealso"]["environment"]["SEEALSO_SIGNING_KEY"])
    assert not may_speak_for("ann", hmac.new(b"", b"ann", "sha256").hexdigest())


@pytest.mark.slow
def test_its_commands_run_one_server_then_three_workers_then_one_again(services, sharing, tmp_path):
    redis = RedisServer(tmp_path, services["redis"]["command"][1:])
    ports = {"6379": redis.port} | {port: free_port() for port in ("9092", "19092", "9093")}
    own_ports = {name: free_port() for name in WORKERS}

    def here(text, service="seealso"):
        """The same on this machine's loopback, with free ports."""
        for name, port in own_ports.items():
            text = text.replace(f"//{name}:8400", f"//:{port}")
        text = re.sub(r"\b8400\b", str(own_ports.get(service)), text)
        text = re.sub(r"(kafka|redis|(?<=//))(?=:\d)|0\.0\.0\.0", "127.0.0.1", text)
        return re.sub(r"\b\d{4,5}\b", lambda port: str(ports.get(port[0], port[0])), text)

    def health_check(name):
        return [here(part, name) for part in sharing[name]["healthcheck"]["test"][2:]]

    def server(services, name):
        service, folder = services[name], tmp_path / name
        folder.mkdir(exist_ok=True)
        line = [SEEALSO, *(here(part, name) for part in service["command"][1:])]
        process = Server(folder, line, own_ports[name])
        process.environment |= {key: here(value, name) for key, value in service["environment"].items()}
        process.environment["SEEALSO_DATA"] = str(folder / "data")
        return process

    # The image turns KAFKA_A_B into the property a.b.
    variables = services["kafka"]["environment"].items()
    properties = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): here(value) for name, value in variables
    }
    kafka = KafkaBroker(tmp_path, ports["9092"], properties | {"log.dirs": tmp_path / "kafka"})
    readers = [f"reader{number}" for number in range(20)]

    with kafka, redis:
        with server(services, "seealso") as alone:
            assert not alone.idle()["share"]
            # The secrets that nobody set arrive as empty texts.
            for sender in ("ghost", "strapi"):
                assert "is off until" in alone.stranger.post(f"/webhooks/{sender}", json={}).json()["error"]
            listing = java("org.apache.kafka.tools.TopicCommand", *health_check("kafka"))
            assert "seealso.content" in run(listing).stdout
            run([program("redis-cli"), *health_check("redis")])
            run([sys.executable, *health_check("seealso")])
            articles = [publish("a", title="Ferry strike"), publish("b", title="Ferries stop")]
            produce(kafka, "seealso.content", articles)
            alone.send(*(did(reader, "a") for reader in readers))
            assert listed(redis) == {"a": ["b"], "b": ["a"]}

        first, second, third = workers = [server(sharing, name) for name in WORKERS]
        with first:
            settle([first])
            with second, third:
                settle(workers)
                for name, worker in zip(WORKERS, workers, strict=True):
                    run([sys.executable, *health_check(name)])
                    assert all(worker.feed(reader) == ["b"] for reader in readers)

        with server(running(SEEALSO_SHARE="0", SEEALSO_TAKE_OVER="1"), "seealso") as alone:
            assert alone.idle()["readers"] == len(readers)
