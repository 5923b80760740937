"""The server's own clock is wrong for a while, and retention follows the right one."""

import json
import shutil
import time
from math import ceil
from pathlib import Path

import pytest

from tests.servers.processes import wait_for
from tests.support.clock import WallClock
from tests.support.events import BY_LABELS, did, erase, tagged, unpublish

DAY = 86_400


def trending(server):
    return {entry["id"]: ceil(entry["score"]) for entry in server.client.get("/trending").json()["items"]}


def history(how_many=20):
    now = time.time()
    return [
        *tagged("a", "b", at=now - DAY),
        *tagged("embargoed", published_at=now + 30 * DAY),
        *tagged("offer", expires_at=now + 30 * DAY),
        *(did(f"r{n}", item, at=now - 60) for n in range(how_many) for item in "ab"),
    ]


@pytest.mark.parametrize(
    ("days", "restarts"),
    [
        pytest.param(730, True, marks=pytest.mark.slow),
        (730, False),
        pytest.param(-730, True, marks=pytest.mark.slow),
        pytest.param(0.5, False, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_all_works_again_once_the_clock_is_right(command, days, restarts):
    command.configure(BY_LABELS)
    clock = WallClock(command)
    command.load(*history())
    clock.set(days)
    with command.serve() as server:
        server.send(*tagged("libel", "news", at=None), did("meanwhile", "b", at=None), erase("r0", None))
        assert server.status()["readers"] == 20
        if restarts:
            server.kill()
        clock.set(0)
        if restarts:
            server.start()
        server.send(unpublish("libel", time.time()), did("after", "a", at=time.time()))
        wait_for(lambda: server.idle() and server.similar("a") == ["b", "news", "offer"], "the right list")
        assert (server.idle()["readers"], server.status()["problems"]) == (21, [])
        assert trending(server) == {"a": 20, "b": 20} and server.similar("a", by="readers") == ["b"]
        assert server.client.get("/item?id=news").json()["date"][:4] == time.strftime("%Y", time.gmtime())
        assert server.client.get("/verify").json()["faults"] == []
    for day in range(1, 10):
        clock.set(day)
        readers = command.json("status")["readers"] if day % 4 == 1 or restarts else 21
    assert readers == 21


def test_a_store_that_began_under_a_fast_clock_works_at_once_and_is_corrected_in_a_week(command):
    command.configure(BY_LABELS)
    clock = WallClock(command)
    clock.set(730)
    with command.serve() as server:
        server.send(*history(0), *tagged("libel", "news", at=None), did("early", "b", at=None))
        clock.set(0)
        server.send(unpublish("libel", time.time()), did("after", "a", at=time.time()))
        wait_for(lambda: server.idle() and server.similar("a") == ["b", "news", "offer"], "the right list")
        assert (
            trending(server) == {"a": 1, "b": 1} and "clock has gone back" in server.status()["problems"][0]
        )
        for day in range(1, 9):
            clock.set(day)
            server.status()
        wait_for(lambda: not server.idle()["problems"], "the correction")
        assert server.client.get("/item?id=news").json()["date"][:4] == time.strftime("%Y", time.gmtime())
        assert server.idle()["readers"] == 2


@pytest.mark.parametrize("restarts", [pytest.param(True, marks=pytest.mark.slow), False])
def test_a_dated_takedown_sent_under_a_fast_clock_holds_once_the_clock_is_right(command, restarts):
    command.configure(BY_LABELS)
    clock = WallClock(command)
    command.load(*tagged("a", "b", at=time.time() - DAY))
    clock.set(730)
    with command.serve() as server:
        server.send(*tagged("libel", at=None))
        assert server.send(unpublish("libel", time.time()))["overruled_takedowns"] == ["libel"]
        if restarts:
            server.kill()
        clock.set(0)
        if restarts:
            server.start()
        wait_for(lambda: server.idle() and server.similar("a") == ["b"], "the takedown")
        assert server.status()["overruled_takedowns"] == []


def test_a_reader_who_came_back_is_no_overruled_erase_after_a_correction(command):
    clock = WallClock(command)
    command.load(*history(2))
    clock.set(730)
    with command.serve() as server:
        server.send(*tagged("news", at=None), erase("r0", None), erase("r1", None))
        assert server.send(did("r0", "a", at=None))["overruled_erases"] == 0
        clock.set(0)
        year = time.strftime("%Y", time.gmtime())
        wait_for(lambda: server.client.get("/item?id=news").json()["date"][:4] == year, "the correction")
        server.idle()
        status = server.send(did("r1", "a", at=None))
        assert (status["readers"], status["overruled_erases"]) == (2, 0)


def test_on_a_quiet_site_readers_expire_by_the_wall_clock_from_their_arrival(command):
    command.configure("[feedback]\nretention_days = 100")
    clock = WallClock(command)
    with command.serve() as server:

        def readers_on(*days):
            for day in days:
                clock.set(day)
                status = server.idle()
            return status["readers"], status["rejected"]

        # Their own times are long past, and the feedback's clock stands still.
        assert server.post(*tagged("a"), did("first", "a"), did("first", "a", "bad")).json()["accepted"] == 2
        assert readers_on(0, 50) == (1, 1)
        server.send(did("second", "a"), did("first", "a"))  # a repeat does not renew
        assert readers_on(120) == (2, 1)  # the jump may yet turn out to be a wrong clock
        assert readers_on(*range(121, 130)) == (1, 0)
        assert server.client.get("/reader?id=second").json()["actions"]


def test_migrated_actions_count_as_arriving_at_the_migration(command):
    shutil.unpack_archive(Path(__file__).parents[1] / "stores/format-1.zip", command.data)
    clock, server = WallClock(command), command.serve()
    server.command = server.command[:-2]  # with the settings that it remembers
    with server:
        readers = server.idle()["readers"]
        assert readers > 100 and json.loads(server.client.get("/settings").text)["pixel"]["trusted_proxies"]
        for start, expected in [(350, readers), (370, 0)]:
            for day in range(start, start + 9):
                clock.set(day)
                status = server.idle()
            assert status["readers"] == expected
