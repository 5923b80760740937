import random
import shutil
import time

import pytest

from schemas.errors import UsageError
from streams.service.worker import Connections
from tests.servers.processes import wait_for
from tests.support.events import BY_LABELS, NOW, context, edit, publish, tagged, unpublish
from tests.support.random_events import random_events
from tests.support.redis_keys import listed, values
from tests.support.site import Site

PAID = context("paid", 'includes = ["default"]', labels=1)


@pytest.fixture
def shelf(site, redis):
    site.open(BY_LABELS + PAID, Connections(redis=redis.url)).send(
        *tagged("a", "b:1", title="T", type="Essay")
    )
    return site


def test_a_page_needs_one_get_and_one_mget(shelf, redis):
    assert redis.client.get("seealso:similar:default:a") == '[{"id":"b:1","score":0.75}]'
    card = {
        "title": "T",
        "url": None,
        "image": None,
        "type": "Essay",
        "language": "en",
        "date": "2025-06-15T12:20:00Z",
        "summary": None,
        "authors": [],
        "categories": [],
        "extra": None,
    }
    assert values(redis, "seealso:item:default:") == {"a": card, "b:1": card}


def test_an_item_that_goes_or_leaves_a_context_loses_its_keys_there(shelf, redis):
    shelf.send(edit("b:1", NOW, contexts="paid"))
    assert (listed(redis), listed(redis, context="paid")) == ({"a": []}, {"a": ["b:1"], "b:1": ["a"]})
    shelf.send(unpublish("a"))
    left = [key for key in sorted(redis.client.keys()) if key.endswith((":a", ":b:1"))]
    assert left == [
        f"seealso:{kind}:paid:b:1" for kind in ("also-read", "blend", "item", "similar", "tagged")
    ]


def test_the_item_key_expires_by_itself(shelf, redis):
    end = int(time.time()) + 500
    shelf.send(edit("a", NOW, expires_at=end))
    assert redis.client.expiretime("seealso:item:default:a") == end
    shelf.send(edit("a", NOW, expires_at=None))
    assert redis.client.ttl("seealso:item:default:a") == -1


def test_an_emptied_redis_is_not_idle_and_is_refilled(shelf, redis):
    redis.client.flushall()
    assert not shelf.status().idle
    shelf.send(edit("a", NOW, url="/new"))
    assert shelf.status().idle and listed(redis) == shelf.lists()


def test_a_redis_restored_from_the_past_loses_its_strays_and_nothing_else(shelf, redis):
    foreign = {"seealso2:similar:default:a": "1", "seealso:notes": "2", "other": "3"}
    redis.client.mset(foreign)
    redis.client.save()
    shelf.send(unpublish("b:1"))
    redis.kill()
    shelf.send(*tagged("c"))
    assert not shelf.status().idle and shelf.status().problems[0].startswith("Redis: ")
    redis.start()
    assert "b:1" in listed(redis)
    shelf.send()
    assert listed(redis) == {"a": ["c"], "c": ["a"]} and set(values(redis, "seealso:item:paid:")) == {
        "a",
        "c",
    }
    assert redis.client.mget(foreign) == [*foreign.values()]


def test_a_redis_that_refuses_writes_loses_nothing(shelf, redis):
    redis.client.config_set("maxmemory", 1)
    shelf.send(*tagged("c"))
    assert not shelf.status().idle
    redis.client.config_set("maxmemory", 0)
    shelf.send()
    assert shelf.status().idle and listed(redis) == shelf.lists()


def test_changes_made_without_redis_and_changed_settings_reach_it(shelf, redis):
    shelf.open(BY_LABELS + PAID).send(*tagged("c"))
    shelf.open(BY_LABELS + PAID, Connections(redis=redis.url)).send()
    assert listed(redis)["a"] == ["b:1", "c"]
    shelf.open("top_k = 1\n" + BY_LABELS, shelf.connections).send()
    assert (listed(redis)["a"], redis.client.keys("*paid*")) == (["b:1"], [])


def test_another_stores_keys_are_replaced_only_when_asked(shelf, redis, tmp_path):
    (tmp_path / "staging").mkdir()
    staging = Site(tmp_path / "staging")
    with pytest.raises(UsageError, match="--take-over"):
        staging.open("", Connections(redis=redis.url)).send(*tagged("x"))
    assert listed(redis) == shelf.lists()
    staging.open("", Connections(redis=redis.url, take_over=True)).accept(unpublish("y"))
    assert not staging.worker.sink.step() and listed(redis) == shelf.lists()  # it has not caught up
    staging.send()
    staging.close()
    assert listed(redis) == {"x": []}


def test_a_copy_of_a_data_folder_in_use_is_another_writer(shelf, redis, tmp_path):
    shutil.copytree(tmp_path / "store", tmp_path / "copy" / "store")
    copy = Site(tmp_path / "copy")
    with pytest.raises(UsageError, match="--take-over"):
        copy.open(BY_LABELS + PAID, shelf.connections).send(unpublish("a"))
    copy.close()
    assert listed(redis) == shelf.lists()


@pytest.mark.parametrize("seed", range(8))
def test_redis_ends_equal_to_the_store_through_crashes_and_flushes(site, redis, seed):
    rng = random.Random(seed)
    site.open("top_k = 3\n" + PAID, Connections(redis=redis.url))
    events = iter(random_events(rng, 2000, ids=30))
    actions = [
        lambda: site.take_in(*(next(events) for _ in range(4))),
        lambda: site.import_part([next(events) for _ in range(12)]),
        lambda: [site.worker.content.upkeep.step() for _ in range(8)],
        lambda: site.worker.sink.step(),
        site.step,
        site.restart,
        redis.client.flushall,
    ]
    for _ in range(4):
        for action in rng.choices(actions, [4, 1, 4, 4, 3, 1, 0.2], k=30):
            action()
        site.send()
        for name in ("default", "paid"):
            stored = {entry.id: entry.model_dump()["items"] for entry in site.service.export(name)}
            cards = {id: site.catalogue.store.items[id] for id in stored}
            alive = {
                id: item.card().model_dump()
                for id, item in cards.items()
                if (item.display.expires_at or 9e99) > time.time()
            }
            assert values(redis, f"seealso:similar:{name}:") == stored
            assert values(redis, f"seealso:item:{name}:") == alive


def test_a_server_reads_on_while_redis_is_away_and_catches_up_by_itself(command, redis):
    command.configure(BY_LABELS)
    redis.kill()
    with command.serve("--redis", redis.url.replace("//", "//default:hunter2@")) as server:
        server.post(*tagged("a", "b"))
        wait_for(lambda: server.status()["items"] == 2, "the items")
        assert server.similar("a") == ["b"]
        assert server.stranger.get("/healthz").json() == {"ok": False, "redis": False}
        assert not server.status()["idle"] and "hunter2" not in str(server.status()) + server.log.read_text()
        redis.start()
        server.idle()
        assert listed(redis, command.prefix) == {"a": ["b"], "b": ["a"]}


def test_a_live_publish_overtakes_a_refill_and_a_restart_finishes_it(shelf, redis):
    redis.client.flushall()
    redis.client.mset({f"seealso:item:default:gone{n}": "{}" for n in range(5_000)})
    shelf.worker.sink.step()
    shelf.take_in(*tagged("live"))
    shelf.step()
    shelf.worker.sink.step()
    assert "live" in listed(redis) and redis.client.keys("*gone*") and not shelf.status().idle
    shelf.restart()
    shelf.send()
    assert listed(redis) == shelf.lists() and not redis.client.keys("*gone*")


def pairs(count):
    return [publish(f"old{number}", labels=[f"pair {number // 2}"], type="Essay") for number in range(count)]


@pytest.mark.slow
def test_a_takedown_goes_out_before_the_lists_of_a_rebuild(site, redis):
    connections = Connections(redis=redis.url)
    site.open(BY_LABELS, connections).send(*tagged("a", "b"), *pairs(2_400))
    site.open(context(labels=1, type=1), connections)
    site.worker.sink.step()  # which only begins the refill
    site.take_in(unpublish("a"))
    while site.step():
        pass
    site.worker.sink.step()
    assert redis.client.mget("seealso:item:default:a", "seealso:similar:default:a") == [None, None]
    assert site.status().pending.deliveries > 2_000


def test_a_publish_is_not_buried_by_what_upkeep_does_after_it(shelf, redis):
    shelf.take_in(*tagged("news"))
    shelf.step()
    shelf.take_in(*pairs(100))
    while shelf.live.jobs:
        shelf.step()
    shelf.worker.sink.step()
    assert listed(redis)["news"] == ["a", "b:1"]
