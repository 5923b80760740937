import json
import os
import pty
import stat
import subprocess
import time
from contextlib import nullcontext, suppress

import pytest

from tests.support.command import SEEALSO, clean_environment, run
from tests.support.events import BY_LABELS, NO_MODEL, as_bytes, publish, tagged, unpublish


@pytest.mark.parametrize("served", [False, True], ids=["alone", "through a server"])
def test_commands_work_the_same_with_and_without_a_server(command, served):
    command.configure(BY_LABELS)
    with command.serve() if served else nullcontext():
        events = [*tagged("a", "b/1\u2028", "c", title="Title", url="/u"), "{oops", b"\xff", unpublish("c")]
        done = command.run("import", command.write(*events).name, "--json", status=1)
        assert json.loads(done.stdout) == {"accepted": 4, "rejected": 2}
        assert "events.jsonl:4: not JSON" in done.stderr and "events.jsonl:5: not UTF-8" in done.stderr

        card = {"title": "Title", "url": "/u", "image": None, "type": None, "language": "en"}
        card |= {"summary": None, "authors": [], "categories": [], "extra": None}
        entry = {"id": "b/1\u2028", "score": 0.75, **card, "date": "2025-06-15T12:20:00Z"}
        assert command.json("similar", "a") == {"items": [entry]}
        assert command.similar("a", "--exclude", "b/1\u2028", "--exclude", "x", "--label", "shared") == []
        assert command.json("explain", "a", "b/1\u2028")["signals"]["labels"]["shared"] == ["shared"]
        exported = [json.loads(line) for line in command.run("export").stdout.split("\n") if line]
        assert exported[1] == {"id": "b/1\u2028", "items": [{"id": "a", "score": 0.75}]}
        assert command.json("verify") == {"lists": 2, "checked": 2, "faults": []}
        assert command.json("rejected", "--limit", 1)["event"] == "\\xff"
        status = command.json("status")
        assert (status["items"], status["rejected"], status["idle"]) == (2, 2, True)

        assert "it was unpublished" in command.run("similar", "c", status=1).stderr
        assert "unknown context 'x'" in command.run("export", "--context", "x", status=2).stderr
        command.run("rejected", "--clear")
        assert command.run("rejected").stdout == "No rejected events.\n"


def test_tables_show_titles_as_text(command):
    command.load(
        *tagged("a"),
        *tagged("b", title="[bold]Loud[/] :smile: \x1b[2J"),
        publish("c", at="\x1b[2J"),
        status=1,
    )
    assert "[bold]Loud[/] :smile: \\x1b[2J" in command.run("similar", "a").stdout
    assert "shared" in command.run("explain", "a", "b").stdout
    assert "events.jsonl:3: at:" in command.run("rejected").stdout
    assert "default (2)" in command.run("status").stdout


def test_wrong_usage_exits_with_2_and_names_the_cause(command):
    assert (
        "nowhere.jsonl: No such file"
        in command.run("import", command.write(publish("a")), "nowhere.jsonl", status=2).stderr
    )
    assert (
        "limit: input should be less than or equal to 1000"
        in command.run("similar", "a", "--limit", 5000, status=2).stderr
    )
    command.configure("lenght = 5")
    assert "lenght: unknown key" in command.run("status", status=2).stderr
    assert not command.data.exists()


def test_a_missing_model_stops_import_and_serve_and_names_the_setting(command):
    command.configure("[embedding]\nmodel = 'nobody/no-such-model'")
    for arguments in (["import", command.write(publish("a"))], ["serve", "--port", 0]):
        assert "embedding.model" in command.run(*arguments, status=2, env={"HF_HUB_OFFLINE": "1"}).stderr


def test_reading_where_there_is_no_store_leaves_none(command):
    assert "no store" in command.run("status").stderr
    assert "no store" in command.run("export", status=2).stderr
    assert not command.data.exists()


def test_the_store_remembers_its_settings_and_the_environment_sets_options(tmp_path):
    (tmp_path / "seealso.toml").write_text(NO_MODEL + BY_LABELS)
    run([SEEALSO, "import", "-"], cwd=tmp_path, input=b"\n".join(map(as_bytes, tagged("a", "b"))).decode())
    (tmp_path / "seealso.toml").unlink()
    options = {"SEEALSO_DATA": str(tmp_path / "seealso-data"), "SEEALSO_JSON": "1"}
    assert json.loads(run([SEEALSO, "similar", "a"], env=options).stdout)["items"][0]["score"] == 0.75


def test_a_running_servers_settings_hold_and_a_second_server_is_refused(command):
    command.configure(BY_LABELS)
    with command.serve() as server:
        server.send(*tagged(*"abc"))
        command.configure("top_k = 1")
        assert command.json("similar", "a")["items"][1]["score"] == 0.75
        assert "already running" in command.run("serve", "--port", 0, status=2).stderr
    assert command.json("similar", "a")["items"][0]["score"] != 0.75  # and the killed server is not sought


def test_a_files_events_take_its_modification_time(command):
    command.load({"event": "unpublish", "id": "a"})
    dump = command.write({"event": "publish", "id": "a"}, {"event": "publish", "id": "b"})
    os.utime(dump, (time.time() - 3600,) * 2)
    assert "visible items: 1" in command.run("import", dump).stdout


def test_two_imports_at_once_take_turns(command):
    files = [command.write(*(publish(f"{name}{n}") for n in range(300)), name=name) for name in "ab"]
    imports = [subprocess.Popen(command.line("import", file), env=clean_environment()) for file in files]
    assert [process.wait() for process in imports] == [0, 0]
    assert command.json("status")["items"] == 600


def test_import_shows_progress_on_a_terminal(command):
    controller, terminal = pty.openpty()
    line = command.line("import", command.write(*(publish(n) for n in range(500))))
    with subprocess.Popen(line, stderr=terminal, env=clean_environment(TERM="xterm")):
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while piece := os.read(controller, 65536):
                shown += piece
    os.close(controller)
    assert b"Reading" in shown and b"Indexing items" in shown


def test_the_token_is_made_once_and_for_its_owner_alone(command):
    server = command.serve()
    server.environment = clean_environment()
    with server:
        token = (command.data / "token").read_text().strip()
        assert {stat.S_IMODE((command.data / name).stat().st_mode) for name in ("token", "server.json")} == {
            0o600
        }
        assert server.client.get("/status").status_code == 401
    with server:
        assert server.stranger.get("/status", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert token not in server.log.read_text()


@pytest.mark.usefixtures("fresh_processes")
def test_sigterm_ends_the_server_cleanly(command):
    with command.serve() as server:
        server.post(*tagged(*range(300)))
        server.process.terminate()
        assert server.process.wait(30) == 0
    assert "Traceback" not in server.log.read_text()
    assert command.json("verify")["lists"] == 300
