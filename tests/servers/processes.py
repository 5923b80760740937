import os
import socket
import subprocess
import time
from collections import deque
from functools import cached_property
from itertools import cycle, islice

import redis
from confluent_kafka import KafkaException
from confluent_kafka.admin import AdminClient

from tests.servers.forking import STARTER
from tests.servers.install import KAFKA_JARS, PROGRAMS


def program(name):
    path = PROGRAMS / name
    assert path.exists(), f"{name} is not installed; run `python3 scripts/run_tests.py`"
    return str(path)


def java(main_class, *arguments):
    quick_start = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    logging = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
    return [
        program("java"),
        *quick_start,
        logging,
        "-cp",
        f"{KAFKA_JARS}/*",
        main_class,
        *map(str, arguments),
    ]


def _own_ports():
    """Below 32768, where the kernel gives none to outgoing connections, and for this xdist worker only."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    first = 20_000 + worker % 24 * 500
    return cycle(range(first, first + 500))


_PORTS, _CLAIMS = _own_ports(), deque()


def free_port():
    """A UDP socket of the same number claims it against other test runs, also while its server is down."""
    for port in islice(_PORTS, 500):
        claim = socket.socket(type=socket.SOCK_DGRAM)
        try:
            claim.bind(("127.0.0.1", port))
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            claim.close()
            continue
        _CLAIMS.append(claim)
        if len(_CLAIMS) > 100:
            _CLAIMS.popleft().close()
        return port
    raise AssertionError("no port is free")


def wait_for(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.02)
    return result


class Process:
    """A server that runs for the length of a `with` block, and may be killed and started again in it."""

    environment = None

    def __init__(self, folder, command):
        self.command, self.log = command, folder / f"{type(self).__name__}.log"

    def answers(self):
        raise NotImplementedError

    def start(self, seconds=120):
        self.log.touch()
        self.process = STARTER.start(self.command, self.log, self.log, env=self.environment)
        try:
            wait_for(self._ready, f"{type(self).__name__} to answer", seconds)
        except BaseException:
            self.kill()
            raise

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _ready(self):
        assert self.process.poll() is None, f"{self.command[0]} ended: {self.log.read_text()[-3000:]}"
        return self.answers()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


class RedisServer(Process):
    def __init__(self, folder, arguments=("--save", "")):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, decode_responses=True)
        place = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(folder)]
        super().__init__(folder, [program("redis-server"), *arguments, *place])

    def answers(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False


class Kafka:
    def __init__(self, address):
        self.address = address

    @cached_property
    def admin(self):
        return AdminClient(
            {"bootstrap.servers": self.address, "log_level": 0, "reconnect.backoff.max.ms": 200}
        )


class KafkaBroker(Process, Kafka):
    def __init__(self, folder, port=None, properties=None, secured=None):
        """`secured` is a port and the properties for a further listener, with TLS and SASL."""
        self.address, controller = f"127.0.0.1:{port or free_port()}", f"127.0.0.1:{free_port()}"
        properties = properties or {
            "node.id": 1,
            "process.roles": "broker,controller",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": folder / "kafka",
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            # So that a broker that was killed may register again soon.
            "broker.session.timeout.ms": 4000,
            "broker.heartbeat.interval.ms": 500,
            "group.initial.rebalance.delay.ms": 0,
        }
        if secured:
            properties["listeners"] += f",SASL_SSL://127.0.0.1:{secured[0]}"
            protocols = "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL"
            properties |= {"listener.security.protocol.map": protocols, **secured[1]}
        file = folder / "server.properties"
        file.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
        formatting = java("kafka.tools.StorageTool", "format", "-t", "c2VlYWxzby10ZXN0cy0wMQ", "-c", file)
        done = subprocess.run(formatting, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        super().__init__(folder, java("kafka.Kafka", file))

    def answers(self):
        try:
            return bool(self.admin.list_topics(timeout=1).brokers)
        except KafkaException:
            return False
