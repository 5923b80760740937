import asyncio
import hmac
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from schemas import limits
from streams.server.running import running
from tests.servers.processes import wait_for
from tests.support.command import TOKEN, Command, anonymous
from tests.support.entries import PUBLIC_FIELDS
from tests.support.events import BY_LABELS, context, publish, tagged, unpublish

OPEN = {"/healthz", "/similar", "/trending", "/feed", "/search", "/page", "/pixel", "/pixel.gif"}
ORIGIN = "https://news.example.org"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("site"))
    command.configure(
        context(labels=1, more="public = true") + f'[contexts.paid]\n[http]\nallowed_origins = ["{ORIGIN}"]'
    )
    command.environment["SEEALSO_SIGNING_KEY"] = "a-key"
    with command.serve() as server:
        server.send(
            *tagged("a", "b", text="Body"),
            *tagged("premium", contexts="paid"),
            publish("later", published_at="2999-01-01"),
        )
        yield server


def test_every_route_but_health_the_pixel_and_public_lists_needs_the_token(server):
    paths = server.client.get("/openapi.json").json()["paths"]
    routes = {(method, path) for path in paths for method in paths[path]} | {
        ("post", "/import"),
    }
    assert {("post", "/events"), ("get", "/metrics")} < routes
    for method, path in {(method, path) for method, path in routes if path not in OPEN} | {
        ("post", "/similar")
    }:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer"}):
            reply = server.stranger.request(method, path, headers=headers, json=unpublish("a"))
            assert reply.status_code == 401, path
    assert server.idle()["items"] == 3


def test_a_stranger_sees_only_the_public_context(server):
    def ask(**query):
        return server.stranger.get("/similar", params=query)

    (entry,) = ask(id="a", language="any").json()["items"]
    assert (entry["id"], set(entry)) == (
        "b",
        PUBLIC_FIELDS,
    )
    for id in ("premium", "later", "never"):
        assert (ask(id=id).status_code, ask(id=id).json()) == (404, {"error": f"unknown item '{id}'"})
    assert ask(id="premium", context="paid").status_code == ask(id="a", context="unknown").status_code == 401
    assert server.stranger.get("/similar?id=premium&context=default&context=paid").status_code == 400
    assert server.similar("premium") == ["a", "b"]


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/similar", 400, "id: give the item's id or its url"),
        ("/similar?id=a&limit=0", 400, "limit"),
        ("/similar?id=a&labl=x", 400, "labl: unknown key"),
        ("/similar?id=a&min_score=nan", 400, "finite"),
        ("/similar?id=a&context=x", 400, "unknown context"),
        ("/similar?id=later", 404, "scheduled"),
        ("/explain?id=a&other=x", 404, "unknown item 'x'"),
        ("/nothing", 404, "Not Found"),
    ],
)
def test_errors_name_their_cause(server, path, status, cause):
    reply = server.client.get(path)
    assert reply.status_code == status and cause in reply.json()["error"]


def ask_as_stranger(server, path, **query):
    if path != "/page":
        return server.stranger.get(path, params=query)
    lists = [{"list": query.pop("list", "trending"), "unread": query.pop("unread", False)}]
    return server.stranger.post(path, json={"lists": lists, **query})


LISTS = [("/similar", {"id": "a"}), ("/trending", {}), ("/search", {"q": "body"}), ("/page", {})]


@pytest.mark.parametrize(("path", "query"), LISTS)
def test_a_list_is_open_only_in_a_public_context(server, path, query):
    statuses = [
        ask_as_stranger(server, path, context=name, **query).status_code for name in ("default", "paid", "x")
    ]
    assert statuses == [200, 401, 401]
    assert ask_as_stranger(server, path, reader="ann", **query).status_code == 200


@pytest.mark.parametrize(
    ("path", "query"),
    [
        ("/feed", {}),
        ("/page", {"list": "feed"}),
        *((path, query | {"unread": True}) for path, query in LISTS),
    ],
)
def test_a_stranger_needs_a_signature_for_a_readers_history(server, path, query):
    signature = hmac.new(b"a-key", b"ann", "sha256").hexdigest()
    for asker, status in [
        ({"reader": "ann"}, 401),
        ({"reader": "bob", "signature": signature}, 401),
        ({"reader": "ann", "signature": signature}, 200),
        ({"reader": anonymous(1)}, 200),
    ]:
        reply = ask_as_stranger(server, path, **query, **asker)
        assert reply.status_code == status and "no-store" in reply.headers["cache-control"]


@pytest.mark.parametrize("path", ["/similar?id=a", "/trending?limit=3", "/search?q=body"])
def test_only_what_is_the_same_for_everyone_may_be_cached(server, path):
    headers = server.stranger.get(path).headers
    assert (headers["cache-control"], headers["vary"]) == ("public, max-age=5", "Authorization, Origin")
    for reply in (server.client.get(path), server.stranger.get(f"{path}&reader={anonymous(1)}")):
        assert reply.headers["cache-control"] == "private, no-store"
    assert server.stranger.get("/similar?id=never").headers["cache-control"] == "no-store"


def test_a_page_on_an_allowed_origin_may_search_and_ask_for_several_lists(server):
    def preflight(origin, header):
        asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": header}
        return server.stranger.options("/page", headers={"Origin": origin, **asked}).status_code

    assert preflight(ORIGIN, "content-type") == 200
    assert preflight(ORIGIN, "authorization") == preflight("https://other.example.org", "content-type") == 400
    headers = {"Origin": ORIGIN, "Content-Type": "text/plain"}
    body = json.dumps({"id": "a", "lists": [{"list": "similar"}]})
    page = server.stranger.post("/page", content=body, headers=headers)
    assert [entry["id"] for entry in page.json()["lists"][0]["items"]] == ["b"]
    for reply in (page, server.stranger.get("/search?q=body", headers=headers)):
        assert reply.headers["access-control-allow-origin"] == ORIGIN


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/page", b"", 400, "has no body"),
        ("/page", b"{", 400, "invalid JSON"),
        ("/page", b'{"lists": [{"list": "feed", "limit": 0}]}', 400, "lists.0.limit"),
        ("/page", b" " * (limits.PAGE_QUERY_BYTES + 1), 413, "a request for a page may have 64 KiB"),
        ("/similar", b'{"title": "Ferry"}', 400, "item: field required"),
        ("/similar?limit=0", b'{"item": {}}', 400, "limit"),
        ("/similar", b" " * (limits.DRAFT_BYTES + 1), 413, "a draft may have 1 MiB"),
    ],
    ids=range(7),
)
def test_a_bad_body_is_refused_with_its_cause(server, path, body, status, cause):
    reply = server.client.post(path, content=body)
    assert reply.status_code == status and cause in reply.json()["error"]


def test_concurrent_feeds_are_each_answered_as_if_alone(server):
    def ask(number):
        query = {
            "reader": anonymous(number),
            "limit": 1 + number % 2,
            "context": "x" if number % 5 == 1 else "default",
        }
        reply = (server.client if number % 3 else server.stranger).get("/feed", params=query)
        return reply.status_code, reply.json()

    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(ask, range(60)))
    assert together == [ask(number) for number in range(60)]
    assert {status for status, _ in together} == {200, 400, 401}


def test_metrics(server):
    assert 'seealso_delay_seconds{quantile="0.99",to="lists"}' in server.client.get("/metrics").text
    server.idle()
    lines = server.client.get("/metrics").text.splitlines()
    assert {"seealso_items 3.0", 'seealso_pending{kind="events"} 0.0'} < set(lines)


def test_a_request_past_a_limit_is_refused_whole(server):
    with socket.create_connection(("127.0.0.1", server.port)) as connection:  # before any of the body is sent
        head = f"Authorization: Bearer {TOKEN}\r\nContent-Length: {limits.REQUEST_BYTES + 1}"
        connection.sendall(f"POST /events HTTP/1.1\r\nHost: localhost\r\n{head}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    chunks = (b" " * limits.MIB for _ in range(limits.REQUEST_BYTES // limits.MIB + 1))
    assert server.client.post("/events", content=chunks).status_code == 413
    assert server.post(publish("c"), *["{}"] * limits.REQUEST_EVENTS).status_code == 413
    assert (server.idle()["items"], server.idle()["rejected"]) == (3, 0)


def test_it_listens_on_loopback_by_default(server):
    assert f"http://127.0.0.1:{server.port} (listening on 127.0.0.1)" in server.log.read_text()


def test_good_events_beside_bad_ones_are_durable_once_answered(command):
    with command.serve() as server:
        reply = server.client.post("/events", json=[publish("a"), publish("b", at="soon"), publish("c")])
    assert (reply.status_code, reply.json()["accepted"], reply.json()["rejected"]) == (422, 2, 1)
    assert reply.json()["errors"][0]["origin"] == "request:1 (event 2)"
    assert len(command.run("export").stdout.splitlines()) == 2 and command.json("status")["rejected"] == 1


def test_concurrent_requests_get_their_own_receipts_and_all_are_durable(command):
    def send(number):
        return server.post(publish(f"item{number}"), *[publish("bad", at="soon")] * (number % 3)).json()

    with command.serve() as server, ThreadPoolExecutor(8) as threads:
        receipts = list(threads.map(send, range(60)))
        server.process.kill()
    for number, receipt in enumerate(receipts):
        origins = [error["origin"] for error in receipt["errors"]]
        assert (receipt["accepted"], origins) == (1, ["request:2", "request:3"][: number % 3])
    assert len(command.run("export").stdout.splitlines()) == command.json("status")["rejected"] == 60


def test_a_server_shows_and_hides_items_by_its_clock(command):
    command.configure(BY_LABELS)
    with command.serve() as server:
        turn = time.time() + 2
        server.send(*tagged("a"), *tagged("next", published_at=turn), *tagged("last", expires_at=turn))
        wait_for(lambda: server.similar("a") == ["next"], "the turn")


def test_a_stage_that_fails_halts_and_skips_nothing(site, monkeypatch):
    site.open()
    applied = []

    def fail(event, _):
        applied.append(event)
        raise OSError("disk")

    async def run():
        async with running(site.worker) as failure:
            site.accept(publish("a"))
            await asyncio.wait([failure], timeout=30)
            site.accept(publish("b"))
            await asyncio.sleep(0.3)
        return failure.exception()

    monkeypatch.setattr(site.worker.content.intake, "merge", fail)
    assert (str(asyncio.run(run())), len(applied)) == ("disk", 1)
    site.restart()
    site.send()
    assert site.status().items == 2
