import asyncio
import socket
import time

import pytest

from schemas import limits
from streams.server.running import running
from tests.servers.processes import wait_for
from tests.support.command import TOKEN, Command
from tests.support.events import BY_LABELS, context, publish, tagged, unpublish

OPEN = {"/healthz", "/similar", "/trending", "/feed", "/pixel", "/pixel.gif"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("site"))
    command.configure(context(labels=1, more="public = true") + "[contexts.paid]")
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
        ("get", "/openapi.json"),
    }
    assert {("post", "/events"), ("get", "/metrics")} < routes
    for method, path in routes - {(method, path) for method, path in routes if path in OPEN}:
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
        {"id", "score", "title", "url", "image", "type", "language", "date"},
    )
    for id in ("premium", "later", "never"):
        assert (ask(id=id).status_code, ask(id=id).json()) == (404, {"error": f"unknown item '{id}'"})
    assert ask(id="premium", context="paid").status_code == ask(id="a", context="unknown").status_code == 401
    assert server.stranger.get("/similar?id=premium&context=default&context=paid").status_code == 400
    assert server.similar("premium") == ["a", "b"]


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/similar", 400, "id: field required"),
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
