import json
import time

from tests.support.events import context, did, publish, tagged


def test_the_blend_as_a_command_and_for_visitors(command):
    def exported(lines):
        return {
            line["id"]: [one["id"] for one in line["items"]] for line in map(json.loads, lines.splitlines())
        }

    command.configure(context(more="public = true", labels=1) + "[contexts.paid]")
    reads = [did(n, id, at=time.time() - 60) for n in range(10) for id in ("a", "far", "walled")]
    command.load(*tagged("a", "b"), publish("far"), publish("walled", contexts="paid"), *reads)
    expected = {"a": ["far", "b"], "b": ["a"], "far": ["a"]}
    assert exported(command.run("export", "--by", "blend").stdout) == expected
    with command.serve() as server:
        assert exported(command.run("export", "--by", "blend").stdout) == expected
        assert exported(server.client.get("/export?by=blend").text) == expected
        assert server.client.get("/export?by=blend&feeds=true").status_code == 400
        assert "by: " in command.run("export", "--by", "both", status=2).stderr
        assert "for 10 readers of both" in command.run("explain", "a", "far").stdout
        found = server.stranger.get("/similar?id=a&by=blend").json()
        assert [entry["id"] for entry in found["items"]] == expected["a"]
        page = server.stranger.post("/page", json={"id": "a", "lists": [{"list": "blend"}]})
        assert page.json() == {"lists": [found]}
        assert server.stranger.get("/similar?id=walled&by=blend").status_code == 404
