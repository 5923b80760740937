"""What each key gets from a running server."""

import time
from contextlib import ExitStack

import pytest

from tests.servers.processes import wait_for
from tests.support.command import Command, workers
from tests.support.events import curate, did, publish, tagged

READER = "reader-7f3a"
ROLES = ("read", "ingest", "editor", "admin")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("roles"))
    command.configure("[contexts.members]")
    with command.serve() as server:
        server.send(*tagged(*"abcd", title="Ferry"), *tagged("m1", "m2", title="Ferry", contexts="members"))
        server.send(did(READER, "a", at=time.time() - 60))
        assert server.post(did(READER, "a", action="unheard of")).status_code == 422
        server.keys = {role: add(server, f"our {role}", role) for role in ROLES}
        yield server


def add(server, name, role):
    return server.client.post("/keys", json={"name": name, "role": role}).json()["key"]


def ask(server, key, route, body=None):
    return server.stranger.request(*route.split(), json=body, headers={"Authorization": f"Bearer {key}"})


@pytest.mark.parametrize(
    ("route", "body", "allowed"),
    [
        ("GET /similar?id=m1&context=members", None, "read editor"),
        ("GET /trending?context=members", None, "read editor"),
        (f"GET /feed?reader={READER}", None, "read editor"),
        ("POST /page", {"id": "a", "lists": [{"list": "similar"}]}, "read editor"),
        ("POST /similar", {"item": {"title": "Ferry"}}, "editor"),
        ("GET /item?id=m1", None, "editor"),
        ("GET /report/clicks", None, "editor"),
        ("POST /events", publish("z"), "ingest"),
        ("POST /events", curate("z"), "ingest editor"),
        ("POST /webhooks/strapi", {"event": "trigger-test"}, "ingest"),
        ("GET /healthz", None, "read ingest editor"),
        *(
            (f"GET /{path}", None, "")
            for path in (f"reader?id={READER}", "readers", "rejected", "status", "metrics", "keys", "export")
        ),
        ("GET /export/events", None, ""),
        ("POST /snapshot", None, ""),
    ],
)
def test_a_key_keeps_to_its_role(server, route, body, allowed):
    replies = {role: ask(server, key, route, body) for role, key in server.keys.items()}
    outcomes = {role: reply.is_success or reply.status_code for role, reply in replies.items()}
    assert outcomes == {role: role in f"{allowed} admin" or 403 for role in ROLES}


def test_every_key_learns_its_own_name_and_role(server):
    for role, key in server.keys.items():
        assert ask(server, key, "GET /whoami").json() == {"name": f"our {role}", "role": role}
    assert server.client.get("/whoami").json() == {"name": None, "role": "admin"}


def test_only_an_admin_learns_what_a_reader_read(server):
    def named(role):
        feed = ask(server, server.keys[role], f"GET /feed?reader={READER}").json()["items"]
        return {entry["why"]["item"] for entry in feed} - {None}

    assert [named(role) for role in ("read", "editor", "admin")] == [set(), set(), {"a"}]
    for name in ("flow", "views", "clicks", "searches", "links"):
        assert READER not in ask(server, server.keys["editor"], f"GET /report/{name}").raise_for_status().text


def test_an_editors_request_is_taken_whole_and_signed_or_not_at_all(server):
    def send(*events):
        status = ask(server, server.keys["editor"], "POST /events", events).status_code
        server.idle()
        item = server.client.get("/item?id=c").json()
        return status, item["pinned"], item["picked_by"]

    pick = curate("c", pinned=["d"], by="the chief")
    assert send(pick, publish("c")) == (403, [], None)
    assert send(pick | {"pinned": [[]]}) == (422, [], None)
    assert send(pick) == (202, ["d"], "our editor")


def test_only_an_admin_makes_and_ends_keys(server):
    request = {"name": "a/b & c", "role": "admin"}
    assert ask(server, server.keys["editor"], "POST /keys", request).status_code == 403
    key = ask(server, server.keys["admin"], "POST /keys", request).json()["key"]
    assert key not in ask(server, key, "GET /keys").raise_for_status().text
    for wrong in (request, request | {"name": " "}, {"name": "x", "role": "boss"}):
        assert server.client.post("/keys", json=wrong).status_code == 400
    assert ask(server, server.keys["editor"], "DELETE /keys?name=our+admin").status_code == 403
    server.client.delete("/keys", params={"name": request["name"]}).raise_for_status()
    routes = "GET /keys", "GET /similar?id=a", "POST /webhooks/strapi"
    assert [ask(server, key, route).status_code for route in routes] == [401] * 3


def test_the_command_reaches_every_worker(tmp_path, kafka, redis):
    (first, second), servers = workers(tmp_path, 2, "", kafka, redis)

    def all_answer(status):
        return all(ask(server, key, "GET /trending").status_code == status for server in servers)

    with ExitStack() as running:
        for server in servers:
            running.enter_context(server)
        key = first.json("keys", "add", "app", "--role", "read")["key"]
        wait_for(lambda: all_answer(200), "the key to hold")
        assert second.json("keys", "remove", "app") == {"keys": []}
        wait_for(lambda: all_answer(401), "the key to end")
        servers[0].idle()
