"""A broker comes back without the last records that it had acknowledged."""

import shutil

import pytest

from tests.servers.processes import KafkaBroker, wait_for
from tests.support.events import BY_LABELS, NOW, did, tagged, unpublish
from tests.support.redis_keys import listed
from tests.support.topics import produce


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["running", "stopped", "shared"])
def test_offsets_that_are_given_out_again_are_read_again(command, tmp_path, redis, mode):
    command.configure(BY_LABELS)
    topic = f"{command.prefix}.content"
    partition, saved = tmp_path / "kafka" / f"{topic}-0", tmp_path / "saved"
    with KafkaBroker(tmp_path) as kafka:
        server = command.serve(
            "--kafka", kafka.address, "--redis", redis.url, *["--share"] * (mode == "shared")
        )
        with server:
            wait_for(lambda: server.post(*tagged("a", "libel")).is_success, "the events to be taken")
            server.idle()
            shutil.copytree(partition, saved)
            server.send(*tagged("b", "c"))
            if mode == "stopped":
                server.kill()
            kafka.kill()
            shutil.rmtree(partition)
            shutil.copytree(saved, partition)
            kafka.start()
            produce(kafka, topic, [unpublish("libel", NOW), *tagged("d", "e")])
            if mode == "stopped":
                server.start()
            wait_for(
                lambda: server.post(*tagged("f"), did("r", "a")).is_success, "the producer to work again"
            )
            wait_for(lambda: server.idle()["rejected"], "word of the loss")
            assert sorted(listed(redis, command.prefix)) == [*"abcdef"]
            assert "Kafka has lost records" in server.client.get("/rejected").text
            assert server.stranger.get("/healthz").json()["ok"]
