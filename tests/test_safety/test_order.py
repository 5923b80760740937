"""A takedown or an erase is not undone by a sender's clock."""

import os
import time

import pytest

from tests.support.events import BY_LABELS, NOW, did, edit, erase, search, tagged, unpublish


def actions(server, reader):
    return [
        action["item"] for action in server.client.get("/reader", params={"id": reader}).json()["actions"]
    ]


@pytest.mark.parametrize("through_kafka", [False, True])
def test_a_repeat_from_a_fast_clock_gains_nothing(command, through_kafka, request):
    command.configure(BY_LABELS)
    server = command.serve(*["--kafka", request.getfixturevalue("kafka").address] if through_kafka else [])
    with server:
        server.send(*tagged("a", "edited"))
        soon, ahead = time.time() + 1.5, time.time() + 3600
        first = [
            *tagged("far", at=ahead),
            *tagged("near", at=soon),  # by its repeat, that time has come
            edit("edited", ahead, contexts="default"),
            did("r", "a", at=ahead),
        ]
        server.send(*first)
        server.send(unpublish("far", None), unpublish("near", None), erase("r", None))
        server.send(edit("edited", None, contexts="members"))
    with server:
        time.sleep(max(0, soon - time.time()))
        server.send(*(dict(reversed(event.items()), attempt=2) for event in first))
        assert (server.similar("a"), actions(server, "r")) == ([], [])
        server.send(*tagged("far", at=ahead + 1), did("r", "far", at=ahead))  # which are no repeats
        assert (server.similar("a"), actions(server, "r")) == (["far"], ["far"])


def test_a_file_from_the_future_gains_nothing_by_a_second_import(command):
    dump = command.write(*tagged("a", "b", at=None), search("ferry", at=None), name="dump.jsonl")
    os.utime(dump, (time.time() + 3600,) * 2)
    command.run("import", dump)
    command.load(unpublish("b", None))
    command.run("import", dump)
    assert command.similar("a") == []


def test_a_takedown_in_whole_seconds_counts_and_one_that_loses_is_reported(command):
    command.configure(BY_LABELS)
    with command.serve() as server:
        server.send(*tagged("a"))
        time.sleep(1.01 - time.time() % 1)
        second = int(time.time())
        server.post(*tagged("b", at=None), did("r", "a", at=None))
        status = server.send(unpublish("b", second), erase("r", second))
        assert (server.similar("a"), status["readers"], status["notes"]) == ([], 0, [])

        read = did("s", "a", at=second - 60)  # within the retention, so that it is kept
        status = server.send(*tagged("c", at=NOW), read, unpublish("c"), erase("s", second - 61))
        assert (status["overruled_takedowns"], status["overruled_erases"]) == (["c"], 1)
        assert "stay published" in status["notes"][0] and "'c'" in status["notes"][0]
        assert "seealso_overruled 2.0" in server.client.get("/metrics").text
        assert server.send(unpublish("c", None), erase("s", None))["notes"] == []
