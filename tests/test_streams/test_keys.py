"""Keys in one store, their command, and their roles."""

import json
from itertools import permutations

import pytest

from recsys_core.catalogue.incoming import Envelope
from recsys_core.store.database import Database
from schemas.errors import ForbiddenError, UnknownItemError, UsageError
from schemas.keys import KeyRequest
from schemas.parsing import parse_event
from streams.server.roles import checked_events, may
from streams.service.declaring import OPERATIONS
from streams.service.keys import TOKEN_HOLDER, Caller, Keys
from tests.support.command import run
from tests.support.events import NOW, as_bytes, publish

PICK = {"event": "curate", "id": "a", "pinned": ["b"], "by": "someone else"}


def add(site, name, role="read"):
    return site.service.add_key(KeyRequest(name=name, role=role)).key


def envelopes(*events):
    return [Envelope(as_bytes(event), f"request:{n}") for n, event in enumerate(events, 1)]


def test_a_key_outlives_a_restart_and_its_secret_is_in_no_file(site):
    key = add(site.open(), "Anna", "editor")
    site.restart()
    assert site.worker.keys.caller(key) == ("Anna", "editor")
    assert [site.worker.keys.caller(other) for other in (key[:-1], key + " ", "", "\udcff")] == [None] * 4
    assert not any(key.encode() in file.read_bytes() for file in site.folder.rglob("*") if file.is_file())


@pytest.mark.parametrize("clock_moves", [0, -3600])
def test_a_name_can_be_used_again_but_its_old_key_stays_ended(site, clock_moves):
    old = add(site.open(), "Anna")
    with pytest.raises(UsageError, match="'anna' exists"):
        add(site, "anna")
    site.now += clock_moves
    assert site.service.remove_key("ANNA").keys == site.service.remove_key("Anna").keys == []
    site.now += clock_moves
    new = add(site, "Anna", "admin")
    site.restart()
    assert [site.worker.keys.caller(key) for key in (old, new)] == [None, ("Anna", "admin")]
    with pytest.raises(UnknownItemError, match="no key named 'Ana'"):
        site.service.remove_key("Ana")


def test_changes_agree_in_any_order(site, tmp_path):
    old = add(site.open(), "cms")
    site.service.remove_key("cms")
    new = add(site, "cms", "ingest")
    for number, order in enumerate(permutations(site.worker.keys.changes)):
        other = Keys(database := Database(tmp_path / f"other{number}"), lambda: NOW)
        for change in order * 2:
            other.merge([change])
        database.close()
        assert [other.caller(key) for key in (old, new)] == [None, ("cms", "ingest")]


def test_a_route_is_closed_unless_it_is_named():
    routes = {(one.method, one.path) for one in OPERATIONS.values()} | {("GET", "/export"), ("GET", "/new")}
    allowed = {
        role: {path for method, path in routes if may(role, method, path)}
        for role in ("read", "ingest", "editor")
    }
    assert allowed["ingest"] == set() and allowed["read"] <= {
        "/similar",
        "/feed",
        "/trending",
        "/search",
        "/page",
    }
    assert allowed["editor"] - allowed["read"] == {"/items", "/item", "/explain", "/preview", "/settings"}
    assert [may(role, "POST", "/similar") for role in allowed] == [False, False, True]
    assert all(may("admin", *route) for route in routes)


@pytest.mark.parametrize("role", ["ingest", "editor", "admin"])
def test_a_pick_bears_the_keys_name_however_it_is_spelled(role):
    spellings = (
        PICK,
        {"Event": " CURATE", "id": "a", "By": "x"},
        b'\xef\xbb\xbf{"event": "\\u0063urate", "id": 7}',
    )
    checked = checked_events(Caller("Zoë", role), envelopes(*spellings))
    assert [parse_event(one.raw).by for one in checked] == ["Zoë"] * 3
    assert parse_event(checked[0].raw).pinned == ("b",)
    assert parse_event(checked_events(TOKEN_HOLDER, envelopes(PICK))[0].raw).by == "someone else"


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (publish("a"), "has the kind publish"),
        (b'{"event": "curate", "id": "a", "event": "unpublish"}', "has the kind unpublish"),
        ({"Event": "curate", "event": "erase", "reader": "r"}, "has the kind erase"),
        (b'{"event": "curate"', "not JSON"),
    ],
)
def test_an_editor_sends_only_picks(other, cause):
    with pytest.raises(ForbiddenError, match=f"request:2 .*{cause}"):
        checked_events(Caller("Anna", "editor"), envelopes(PICK, other))
    assert checked_events(Caller("cms", "ingest"), envelopes(other)) == envelopes(other)


def test_the_command_without_a_server_and_a_backup(command):
    key = command.run("keys", "add", "cms", "--role", "ingest", env={"COLUMNS": "20"}).stdout
    assert key.startswith("seealso_") and len(key.split()) == 1
    assert "'read', 'ingest'" in command.run("keys", "add", "x", "--role", "boss", status=2).stderr
    restored = command.beside("restored")
    command.run("backup", restored.data)
    assert "ingest" in restored.run("keys").stdout
    assert "no key named" in command.run("keys", "remove", "other", status=1).stderr
    line = [*command.line("keys"), "--json", "remove", "cms"]  # the options may come first
    assert json.loads(run(line, cwd=command.folder).stdout) == {"keys": []}
