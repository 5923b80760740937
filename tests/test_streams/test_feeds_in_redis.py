import time
from collections import Counter

import pytest

from streams.processors import feeds
from streams.service.worker import Connections
from tests.servers.processes import free_port, wait_for
from tests.support.command import BROWSER, Server, anonymous
from tests.support.events import EARLIER, did, erase, publish, unpublish
from tests.support.redis_keys import listed, values
from tests.support.topics import config_of, produce

DAY = 86400


@pytest.fixture
def shelf(site, redis, monkeypatch):
    monkeypatch.setattr(feeds, "_DRIFT_SECONDS", 0)
    site.open("", Connections(redis=redis.url)).send(*(publish(id) for id in "abc"))
    site.send(
        did("r:1", "a"),
        did("r:1", "b"),
        did("away", "a", at=EARLIER - 40 * DAY),
        did("late", "b", at=EARLIER - 9 * DAY),
    )
    return site


def test_feeds_trending_and_also_read_are_in_redis(shelf, redis):
    assert listed(redis, kind="feed") == {"r:1": ["c"], "late": shelf.feed("late")}
    assert listed(redis, kind="also-read") == {"a": ["b"], "b": ["a"], "c": []}
    assert listed(redis, kind="trending") == {"en": ["a", "b"]}
    assert [
        round(redis.client.ttl(f"seealso:feed:default:{reader}") / DAY) for reader in ("r:1", "late")
    ] == [30, 21]
    shelf.send(unpublish("b"))
    assert (listed(redis, kind="also-read"), listed(redis, kind="trending")) == (
        {"a": [], "c": []},
        {"en": ["a"]},
    )


def test_an_erase_removes_the_feed_even_if_it_came_while_no_server_ran(shelf, redis):
    shelf.send(erase("r:1"))
    assert list(listed(redis, kind="feed")) == ["late"]
    connections = shelf.connections
    shelf.open().send(erase("late"), did("new", "a"))
    shelf.open("", connections).send()
    assert list(listed(redis, kind="feed")) == ["new"]


def test_a_live_reader_and_an_erase_overtake_a_backfill(shelf, redis):
    shelf.take_in(*(did(n, "a", at=EARLIER - DAY) for n in range(2000)), did("live", "a"), erase("r:1"))
    tasks = {task.name: task for task in shelf.worker.tasks}
    for name in ("readers", "counters", "feeds", "redis"):
        tasks[name].step()
    assert [redis.client.exists(f"seealso:feed:default:{reader}") for reader in ("live", "r:1")] == [1, 0]


def test_feeds_take_in_new_items_without_the_reader_acting(shelf, redis, monkeypatch):
    monkeypatch.setattr(feeds, "_REFRESH_SECONDS", 0)
    shelf.send(publish("news"))
    assert "news" in listed(redis, kind="feed")["r:1"]


def test_the_longer_a_reader_is_away_the_fewer_routine_passes_rank_their_feed(site, redis, monkeypatch):
    site.open("", Connections(redis=redis.url)).send(publish("a"), publish("b"))
    site.send(
        did("here", "a", at=EARLIER),
        did("today", "a", at=EARLIER - DAY),
        did("gone", "a", at=EARLIER - 9 * DAY),
    )
    ranked, rank = [], feeds.feeds
    monkeypatch.setattr(feeds, "feeds", lambda *given: ranked.extend(given[1]) or rank(*given))
    monkeypatch.setattr(feeds, "_REFRESH_SECONDS", 0)
    site.send(publish("news"))
    assert Counter(reader.id for reader in ranked) == {"here": 36, "today": 6, "gone": 1}
    assert all("news" in feed for feed in listed(redis, kind="feed").values())


def test_from_a_pixel_hit_through_kafka_to_a_changed_feed_in_redis(command, kafka, redis, tmp_path):
    titles = {"tide": "Spring tides", "quay": "Neap tides", "chess": "Speed chess", "win": "Postal chess"}
    command.load(*(publish(id, title=title) for id, title in titles.items()))
    (tmp_path / "pixel").mkdir()
    port, reader = free_port(), anonymous(1)
    pixel = Server(tmp_path / "pixel", command.line("pixel", "--kafka", kafka.address, "--port", port), port)

    def feed():
        return listed(redis, command.prefix, kind="feed").get(reader)

    with pixel, command.serve("--kafka", kafka.address, "--redis", redis.url) as server:
        assert pixel.stranger.post("/events", json=unpublish("tide")).status_code == 401
        wait_for(lambda: pixel.stranger.get("/healthz").json()["ok"], "the pixel to reach Kafka")
        server.idle()
        for item, first in [("tide", "quay"), ("chess", "win")]:
            pixel.stranger.get("/pixel.gif", params={"reader": reader, "item": item}, headers=BROWSER)
            server.idle()
            assert feed()[0] == first and item not in feed()

        topic = f"{command.prefix}.feedback"
        assert config_of(kafka, topic)["retention.ms"] == "2592000000"
        produce(kafka, topic, [unpublish("quay"), erase(reader, time.time() + 60)])
        assert (server.idle()["items"], server.idle()["readers"], feed()) == (4, 0, None)
        assert "this topic takes feedback" in command.json("rejected")["reason"]
        assert not values(redis, f"{command.prefix}:model")


def test_a_takedown_reaches_lists_that_are_no_longer_ranked(site, redis, monkeypatch):
    monkeypatch.setattr(feeds, "_DRIFT_SECONDS", 0)
    site.open("", Connections(redis=redis.url)).send(publish("a"), publish("b"), publish("fr", language="fr"))
    site.send(did("old", "a", at=EARLIER - 40 * DAY))
    site.send(did("new", "fr"))
    assert listed(redis, kind="feed")["old"] == ["b"] and listed(redis, kind="trending")["fr"] == ["fr"]
    site.send(unpublish("b"), unpublish("fr"))
    assert "old" not in listed(redis, kind="feed") and "fr" not in listed(redis, kind="trending")
