"""TLS and passwords, on a real broker and a real Redis."""

import pytest
import trustme
from cryptography.hazmat.primitives import serialization as keys

from tests.servers.processes import KafkaBroker, RedisServer, free_port, wait_for
from tests.support.events import tagged
from tests.support.redis_keys import listed

PASSWORD = "correct-horse"


@pytest.fixture
def certificates(tmp_path):
    authority = trustme.CA()
    own = authority.issue_cert("127.0.0.1")
    key = keys.load_pem_private_key(own.private_key_pem.bytes(), None)
    key = key.private_bytes(keys.Encoding.PEM, keys.PrivateFormat.PKCS8, keys.NoEncryption())
    (tmp_path / "server.pem").write_bytes(key + own.cert_chain_pems[0].bytes())
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return tmp_path / "server.pem", tmp_path / "ca.pem"


def test_from_kafka_with_sasl_to_redis_with_a_password_both_over_tls(command, tmp_path, certificates):
    (own, authority), kafka_port, redis_port = certificates, free_port(), free_port()
    login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_recs="{PASSWORD}";'
    listener = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": own,
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": login,
    }
    tls = [
        "--tls-port",
        redis_port,
        "--tls-cert-file",
        own,
        "--tls-key-file",
        own,
        "--tls-auth-clients",
        "no",
    ]
    user = ["--user", "recs", "on", f">{PASSWORD}", "~*", "+@all"]
    url = f"rediss://recs:{PASSWORD}@127.0.0.1:{redis_port}/0?ssl_ca_certs={authority}"
    properties = tmp_path / "kafka.properties"
    server = command.serve("--kafka", f"127.0.0.1:{kafka_port}", "--kafka-config", properties, "--redis", url)

    def sign_in_with(password):
        lines = ["security.protocol=SASL_SSL", "sasl.mechanism = PLAIN", "sasl.username=recs"]
        properties.write_text(
            "\n".join([*lines, f"sasl.password={password}", f"ssl.ca.location={authority}"])
        )

    with (
        KafkaBroker(tmp_path, secured=(kafka_port, listener)),
        RedisServer(tmp_path, [*map(str, tls + user)]) as redis,
    ):
        sign_in_with(f"in{PASSWORD}")
        with server:
            wait_for(lambda: "authentication" in str(server.status()["problems"]).lower(), "the cause")
            told = str(server.status())
        sign_in_with(PASSWORD)
        with server:
            told += str(server.send(*tagged("a", "b"))) + server.client.get("/settings").text
            assert listed(redis, command.prefix) == {"a": ["b"], "b": ["a"]}
    assert PASSWORD not in told + server.log.read_text()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (PASSWORD, "NAME=VALUE"),
        ("acks=0", "NAME=VALUE"),
        (f'sasl.jaas.config=Module password="{PASSWORD}";', "that is Java's"),
        (f"sasl.pasword={PASSWORD}", "sasl.pasword"),
    ],
)
def test_a_wrong_property_is_named_without_its_value(command, line, cause):
    (command.folder / "kafka.properties").write_text(f"\ufeff# A comment\r\n\r\n{line}\r\n")
    options = "--kafka", f"127.0.0.1:{free_port()}", "--kafka-config", "kafka.properties"
    message = command.run("import", command.write().name, *options, status=2).stderr
    assert cause in message and PASSWORD not in message
