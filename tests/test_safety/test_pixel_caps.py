"""The pixel's caps stop loops, and neither lose readers nor bias a rate."""

import pytest

from tests.servers.processes import free_port, wait_for
from tests.support.command import BROWSER, Command, Server, anonymous
from tests.support.events import publish


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Command(tmp_path_factory.mktemp("site")).serve() as server:
        yield server


def hit(server, forwarded_for, *hits):
    headers = BROWSER | ({"X-Forwarded-For": forwarded_for} if forwarded_for else {})
    assert server.stranger.post("/pixel", json=hits, headers=headers).status_code == 204


def act(reader, item, action="view", **fields):
    return {"reader": anonymous(reader), "item": item, "action": action, **fields}


def readers_of(server, readers):
    server.idle()
    replies = [server.client.get("/reader", params={"id": anonymous(reader)}) for reader in readers]
    return sum(bool(reply.json().get("actions")) for reply in replies)


def shows_and_clicks(server, via):
    server.idle()
    rows = server.client.get("/report/clicks").json()["kinds"]
    return next((row["shows"], row["clicks"]) for row in rows if row["via"] == via)


def test_readers_behind_proxies_on_private_networks_count_apart(server):
    for n in range(20):
        hit(server, f"198.51.100.{n}, fd00::1, 192.168.0.2, 172.18.0.2, 10.0.0.2", act(n, "popular"))
    assert readers_of(server, range(20)) == 20


def test_a_visitor_cannot_choose_an_address(server):
    for n in range(100, 110):
        hit(server, f"198.51.100.{n}, 203.0.113.1", act(n, "pushed"))
    assert readers_of(server, range(100, 110)) == 5


@pytest.mark.parametrize("shows_first", [True, False])
def test_the_cap_on_an_address_keeps_a_click_with_its_show(server, shows_first):
    via = f"office-{shows_first}".lower()
    hits = [act(n, via, action, via=via) for n in range(200, 208) for action in ("seen", "click", "view")]
    hit(server, "203.0.113.2", *sorted(hits, key=lambda one: shows_first and one["action"] != "seen"))
    assert shows_and_clicks(server, via) == (5, 5)


def test_the_cap_on_a_readers_visits_keeps_a_click_with_its_show(server):
    hits = [act(300, "a", action, session=n, via="again") for action in ("seen", "click") for n in range(4)]
    hit(server, "203.0.113.3", *hits)
    assert shows_and_clicks(server, "again") == (2, 2)


def test_the_cap_on_a_readers_events_keeps_a_click_with_its_show(server):
    hit(server, "203.0.113.4", act(400, "a", "seen", via="last"))
    for _ in range(4):
        hit(server, "203.0.113.4", *[act(400, "b")] * 500)
    hit(server, "203.0.113.4", act(400, "c", "seen", via="last"), act(400, "c", "click", via="last"))
    hit(server, "203.0.113.4", act(400, "a", "click"))
    assert shows_and_clicks(server, "last") == (1, 1)


def test_shows_do_not_keep_others_at_their_address_from_reading(server):
    hit(server, "203.0.113.5", *(act(n, "listed", "seen") for n in range(500, 510)), act(510, "listed"))
    assert readers_of(server, [510]) == 1


def test_a_loop_of_shows_and_clicks_does_not_make_an_item_trend(server):
    server.send(publish("read"), publish("looped"))
    for n in range(600, 611):
        hit(server, f"2001:db8:{n}::1", act(n, "read"))
    for action, first in (("seen", 700), ("view", 750), ("click", 700)):
        hit(server, "203.0.113.6", *(act(n, "looped", action) for n in range(first, first + 50)))
    server.idle()
    assert [entry["id"] for entry in server.client.get("/trending").json()["items"]] == ["read", "looped"]


@pytest.mark.parametrize("forwarded_for", [None, "198.51.100.1, 203.0.113.7"], ids=["no header", "a CDN"])
def test_status_names_a_problem_for_as_long_as_caps_drop_most_hits(server, forwarded_for):
    for first in (1_000, 1_500):
        hit(server, forwarded_for, *(act(n, "news") for n in range(first, first + 500)))
    (problem,) = server.status()["problems"]
    assert "X-Forwarded-For" in problem and "pixel.trusted_proxies" in problem
    for n in (800, 801):
        hit(server, f"2001:db8:{n}::1", *[act(n, "news")] * 300)
    assert server.status()["problems"] == []


def test_a_pixel_process_that_believes_no_proxy_says_what_it_drops(command, kafka):
    command.configure("pixel.trusted_proxies = []")
    port = free_port()
    line = command.line("pixel", "--port", port, "--kafka", kafka.address)
    del line[line.index("--data") : line.index("--config")]
    with Server(command.folder, line, port) as pixel:
        wait_for(lambda: pixel.stranger.get("/healthz").json()["ok"], "Kafka")
        assert "seealso_problems 0.0" in pixel.client.get("/metrics").text
        for n in range(50):
            hit(pixel, f"198.51.100.{n}", act(n, "news"))
        assert "seealso_problems 1.0" in pixel.client.get("/metrics").text
        assert pixel.log.read_text().count("caps drop most hits") == 1


def test_a_hit_that_repeats_a_parameter_is_invalid(server):
    before = server.status()["pixel_drops"].get("invalid", 0)
    query, headers = f"reader={anonymous(900)}&item=a&item=b", BROWSER | {"X-Forwarded-For": "203.0.113.8"}
    assert server.stranger.get(f"/pixel.gif?{query}", headers=headers).status_code == 200
    assert server.stranger.post("/pixel", content=query, headers=headers).status_code == 204
    assert (readers_of(server, [900]), server.status()["pixel_drops"].get("invalid")) == (0, before + 2)
