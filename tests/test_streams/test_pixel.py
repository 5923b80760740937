import hmac
from ipaddress import ip_network

import pytest
from starlette.datastructures import Headers

from schemas.settings import Settings
from streams.pixel.identity import visitor_address
from streams.pixel.screen import Screen
from streams.pixel_drops import PixelDrops
from tests.support.command import BROWSER, Command, anonymous
from tests.support.entries import PUBLIC_FIELDS
from tests.support.events import publish, unpublish

KEY = "a-signing-key"


def signed(reader):
    return hmac.new(KEY.encode(), reader.encode(), "sha256").hexdigest()


def admitted(screen, hits, peer="192.0.2.1", **headers):
    sent = BROWSER | {name.replace("_", "-"): value for name, value in headers.items()}
    return len(screen.admit(hits, Headers({name.lower(): value for name, value in sent.items()}), peer))


def screen(**pixel):
    return Screen(Settings.model_validate({"pixel": pixel}), PixelDrops())


@pytest.mark.parametrize(
    ("hit", "headers", "reason"),
    [
        ({}, {"user_agent": "Mozilla/5.0 (compatible; bingbot/2.0)"}, "crawler"),
        ({}, {"user_agent": ""}, "crawler"),
        ({}, {"sec_purpose": "prefetch"}, "prefetch"),
        ({}, {"sec_gpc": "1"}, "privacy_control"),
        ({"reader": "user-7"}, {}, "unsigned_reader"),
        ({"reader": "user-7", "signature": signed("user-8")}, {}, "unsigned_reader"),
        ({"reader": anonymous(1)[:-1]}, {}, "unsigned_reader"),
        ({"action": "teleport"}, {}, "invalid"),
        ({"item": None}, {}, "invalid"),
        ({"event": "erase"}, {}, "invalid"),
    ],
)
def test_drops_are_counted_by_reason(monkeypatch, hit, headers, reason):
    monkeypatch.setenv("SEEALSO_SIGNING_KEY", KEY)
    pixel, good = screen(), {"reader": anonymous(1), "item": "a"}
    assert admitted(pixel, [good | hit], **headers) == 0 and pixel.drops.by_reason == {reason: 1}
    assert admitted(pixel, [good, good | {"reader": "user-7", "signature": signed("user-7")}]) == 2


@pytest.mark.parametrize(
    ("loop", "passes", "cap"),
    [
        (lambda n: {"reader": anonymous(n), "item": "a"}, 5, "visits_per_address_and_item"),
        (lambda n: {"reader": anonymous(0), "item": "a", "session": n}, 2, "visits_per_reader_and_item"),
        (lambda n: {"reader": anonymous(n), "item": n}, 200, "readers_per_address"),
        (lambda n: {"reader": anonymous(0), "item": n}, 2000, "events_per_reader"),
        (lambda n: {"reader": anonymous(0), "item": n, "via": "x" * 1000}, 667, "events_per_reader"),
    ],
)
def test_a_loop_is_capped_and_other_visitors_are_not(loop, passes, cap):
    pixel = screen()
    assert admitted(pixel, [loop(n) for n in range(2100)]) == passes
    assert pixel.drops.by_reason == {cap: 2100 - passes}
    assert admitted(pixel, [{"reader": anonymous(9999), "item": "a"}], peer="192.0.2.2") == 1


def test_visitors_behind_a_trusted_proxy_count_apart():
    def visitors(pixel):
        return sum(
            admitted(pixel, [{"reader": anonymous(n), "item": "a"}], x_forwarded_for=f"198.51.100.{n}")
            for n in range(20)
        )

    assert (visitors(screen()), visitors(screen(trusted_proxies=["192.0.2.0/24"]))) == (5, 20)


@pytest.mark.parametrize(
    ("peer", "forwarded", "address"),
    [
        ("192.0.2.1", ["203.0.113.9, 198.51.100.7", "192.0.2.5"], "198.51.100.7"),
        ("::ffff:192.0.2.1", ["198.51.100.7:4711"], "198.51.100.7"),
        ("192.0.2.1", ["unknown"], "192.0.2.1"),
        ("2001:db8::1:2", ["198.51.100.7"], "2001:db8::/64"),
    ],
)
def test_the_address_is_the_nearest_that_is_not_a_proxy(peer, forwarded, address):
    assert visitor_address(peer, forwarded, [ip_network("192.0.2.0/24")]) == address


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("site"))
    command.configure(
        "[pixel]\ntrusted_proxies = ['127.0.0.1']\n[contexts.default]\npublic = true\n[contexts.paid]"
    )
    server = command.serve()
    server.environment["SEEALSO_SIGNING_KEY"], server.data = KEY, command.data
    with server:
        server.send(*(publish(id) for id in "abc"))
        yield server


def test_hits_are_recorded_without_their_address_and_change_nothing_else(server):
    reader, headers = anonymous(1), BROWSER | {"X-Forwarded-For": "198.51.100.77"}
    image = server.stranger.get(
        "/pixel.gif", params={"reader": reader, "item": "a", "at": 5}, headers=headers
    )
    assert image.content.startswith(b"GIF89a") and image.headers["cache-control"] == "no-store"
    beacon = [
        {"reader": reader, "item": "b", "action": "rate", "value": 4},
        unpublish("c"),
        {"event": "erase", "reader": reader},
    ]
    assert server.stranger.post("/pixel", json=beacon, headers=headers).status_code == 204
    server.stranger.post("/pixel", data={"reader": reader, "item": "c", "action": "seen"}, headers=headers)
    assert server.stranger.post("/pixel", content=b" " * 70_000, headers=headers).status_code == 413

    status = server.idle()
    assert (status["items"], status["rejected"], status["pixel_drops"]) == (
        3,
        0,
        {"invalid": 2, "too_large": 1},
    )
    actions = server.client.get("/reader", params={"id": reader}).json()["actions"]
    assert [action["action"] for action in actions] == ["view", "rate", "seen"] and actions[0]["at"] > "2020"
    assert 'seealso_pixel_drops_total{reason="invalid"} 2.0' in server.client.get("/metrics").text
    assert not any(
        b"198.51.100" in path.read_bytes() for path in [server.log, *server.data.rglob("*")] if path.is_file()
    )


def test_a_feed_is_open_only_to_its_reader_in_a_public_context(server):
    def ask(path="/feed", **query):
        return server.stranger.get(path, params=query)

    assert set(ask(reader=anonymous(2)).json()["items"][0]) == PUBLIC_FIELDS
    assert ask(reader="42", signature=signed("42")).status_code == ask("/trending").status_code == 200
    refused = [
        ask(reader="42"),
        ask(reader="42", signature=signed("43")),
        ask(reader=anonymous(2), context="paid"),
    ]
    assert {reply.status_code for reply in [*refused, ask("/trending", context="paid")]} == {401}


def test_an_alias_needs_a_signed_reader_and_an_anonymous_past(monkeypatch):
    monkeypatch.setenv("SEEALSO_SIGNING_KEY", KEY)
    pixel = screen(events_per_reader=2)
    good = {"event": "alias", "reader": "user-7", "signature": signed("user-7"), "was": anonymous(1)}
    bad = [{"signature": ""}, {"was": "user-8"}, {"reader": anonymous(2)}, {"was": ""}]
    assert admitted(pixel, [good | fault for fault in bad]) == 0
    assert admitted(pixel, [good] * 3) == 2
    assert pixel.drops.by_reason == {"unsigned_reader": 1, "invalid": 3, "events_per_reader": 1}


def test_a_login_takes_the_history_away_from_the_anonymous_id(server):
    guest = anonymous(77)
    login = {"event": "alias", "reader": "user-77", "signature": signed("user-77"), "was": guest}
    server.stranger.post("/pixel", json=[{"reader": guest, "item": "b"}, login], headers=BROWSER)
    server.idle()
    assert "b" not in [entry["id"] for entry in server.client.get("/feed?reader=user-77").json()["items"]]
    feeds = [server.stranger.get("/feed", params={"reader": id}).json() for id in (guest, anonymous(78))]
    assert "b" in [entry["id"] for entry in feeds[0]["items"]] and feeds[0]["items"] == feeds[1]["items"]
