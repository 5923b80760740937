"""The manual's plugin, run by PHP against a real server."""

import json
import re
import time
from pathlib import Path

import pytest

from tests.servers.install import PHP
from tests.support.command import Command, run

PLUGIN = re.findall(r"```php\n(.*?)```", (Path(__file__).parents[2] / "docs/recipes.md").read_text(), re.S)[0]
AWAY, BACK, CRON = {"do": "network", "up": False}, {"do": "network", "up": True}, {"do": "cron"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Command(tmp_path_factory.mktemp("wordpress")).serve() as server:
        yield server


@pytest.fixture(scope="module")
def ingest_key(server):
    return server.client.post("/keys", json={"name": "wordpress", "role": "ingest"}).json()["key"]


@pytest.fixture
def wordpress(server, ingest_key, tmp_path):
    """Takes the steps, and returns how many retries are left waiting."""

    def take(*steps, key=ingest_key, more=""):
        plugin = PLUGIN.replace("https://recs.example.org", str(server.client.base_url))
        (tmp_path / "plugin.php").write_text(plugin.replace("your key", key) + more)
        line = [PHP, Path(__file__).with_name("wordpress.php"), tmp_path / "plugin.php"]
        retries = json.loads(run(line, input=json.dumps(steps)).stdout)["retries"]
        server.idle()
        return retries

    return take


def save(id, status="publish", title="Fähre"):
    return {"do": "save", "id": id, "status": status, "title": title}


def item(server, id):
    reply = server.client.get("/item", params={"id": id})
    return reply.json() if reply.is_success else None


def test_a_post_has_the_sites_language_or_polylangs(server, wordpress):
    wordpress(save(1))
    wordpress(
        save(2), save(3), more="function pll_get_post_language($id) { return $id === 2 ? 'fr' : false; }"
    )
    assert [item(server, id)["language"] for id in (1, 2, 3)] == ["de", "fr", "de"]
    assert (item(server, 1)["title"], item(server, 1)["categories"]) == ("Fähre", ["Rock & roll"])


def test_what_happens_while_seealso_is_away_arrives_later(server, wordpress):
    changes = save(11, "trash"), {"do": "delete", "id": 12}, save(13)
    retries = wordpress(save(11), save(12), AWAY, *changes, CRON, BACK, CRON)
    assert ([bool(item(server, id)) for id in (11, 12, 13)], retries) == ([False, False, True], 0)


def test_a_retry_counts_as_of_the_change(server, wordpress):
    """So the events that it overtakes, or that overtake it, keep their order."""
    started = time.time()
    wordpress(save(21), AWAY, save(21, "draft"), save(22), BACK, save(23), CRON)
    events = map(json.loads, server.client.get("/export", params={"events": True}).content.splitlines())
    times = {event["id"]: event["at"] for event in events}
    assert not item(server, 21) and started < times["21"] < times["22"] < times["23"]


def test_a_wrong_key_is_tried_again_and_a_wrong_event_is_not(wordpress):
    assert wordpress(save(31), CRON, key="another") == 1
    assert wordpress(save(32, title="long " * 3_000)) == 0


def test_a_post_has_its_own_excerpt_and_its_authors_display_name(server, wordpress):
    wordpress(save(41) | {"excerpt": "<b>No</b> boats<br>&amp; no bus [gallery]"}, save(42) | {"author": 2})
    assert [(item(server, id).get("summary"), item(server, id).get("authors")) for id in (41, 42)] == [
        ("No boats & no bus", ["Ann & Bo"]),
        (None, []),
    ]


def test_a_translation_and_its_original_are_one_group(server, wordpress):
    polylang = "function pll_get_post_translations($id) { return array_keys($GLOBALS['posts']); }"
    wordpress(save(51), save(52), more=polylang)
    assert [item(server, id)["group"] for id in (51, 52)] == ["pll_1", "pll_1"]
    wordpress(save(51))  # without Polylang, the plugin says nothing of groups
    assert item(server, 51)["group"] == "pll_1"
