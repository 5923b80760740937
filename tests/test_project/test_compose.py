"""docker-compose.yaml without Docker: its settings, commands and health checks, run directly."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.servers.install import POM
from tests.servers.processes import KafkaBroker, RedisServer, free_port, java, program
from tests.support.command import SEEALSO, TOKEN, Server, run
from tests.support.events import publish
from tests.support.redis_keys import listed
from tests.support.topics import produce

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def services():
    line = [program("docker-compose"), "-f", ROOT / "docker-compose.yaml", "config", "--format", "json"]
    return json.loads(run(line, env={"SEEALSO_TOKEN": TOKEN}).stdout)["services"]


def test_every_service_has_a_volume_a_health_check_and_ports_on_loopback(services):
    assert set(services) == {"kafka", "redis", "seealso"}
    for service in services.values():
        assert service["volumes"] and service["healthcheck"]["test"]
        assert {port["host_ip"] for port in service["ports"]} == {"127.0.0.1"}


def test_the_tests_use_the_kafka_version_of_the_image(services):
    assert f"<kafka.version>{services['kafka']['image'].removeprefix('apache/kafka:')}<" in POM.read_text()


def test_its_commands_take_an_event_from_kafka_to_redis(services, tmp_path):
    redis = RedisServer(tmp_path, services["redis"]["command"][1:])
    ports = {"6379": redis.port} | {port: free_port() for port in ("9092", "19092", "9093", "8400")}

    def here(text):
        """The same on this machine's loopback, with free ports."""
        text = re.sub(r"(kafka|redis|(?<=//))(?=:\d)|0\.0\.0\.0", "127.0.0.1", text)
        return re.sub(r"\b\d{4,5}\b", lambda port: str(ports.get(port[0], port[0])), text)

    def health_check(name):
        return [here(part) for part in services[name]["healthcheck"]["test"][2:]]

    # The image turns KAFKA_A_B into the property a.b.
    variables = services["kafka"]["environment"].items()
    properties = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): here(value) for name, value in variables
    }
    kafka = KafkaBroker(tmp_path, ports["9092"], properties | {"log.dirs": tmp_path / "kafka"})
    server = Server(tmp_path, [SEEALSO, *map(here, services["seealso"]["command"][1:])], ports["8400"])
    server.environment |= {name: here(value) for name, value in services["seealso"]["environment"].items()}
    server.environment["SEEALSO_DATA"] = str(tmp_path / "data")

    with kafka, redis, server:
        server.idle()
        assert (
            "seealso.content"
            in run(java("org.apache.kafka.tools.TopicCommand", *health_check("kafka"))).stdout
        )
        run([program("redis-cli"), *health_check("redis")])
        run([sys.executable, *health_check("seealso")])
        produce(
            kafka, "seealso.content", [publish("a", title="Ferry strike"), publish("b", title="Ferries stop")]
        )
        server.idle()
        assert listed(redis) == {"a": ["b"], "b": ["a"]}
