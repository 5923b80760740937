"""Training in a child process, and the versions that it leaves."""

import json
import shutil
import sys
import time
from pathlib import Path

import pytest

from schemas.errors import UsageError
from streams.processors import trainer
from tests.servers.processes import wait_for
from tests.support import audience
from tests.support.events import NOW, did, publish
from tests.support.topics import produce


def test_with_no_feedback_the_content_model_is_published(command):
    command.load(publish("a"), publish("b"))
    training = command.json("train")
    assert training["published"] == 1 and "too little feedback" in training["outcome"]
    assert (command.data / "models/1/content/saved_model.pb").exists() and not (
        command.data / "training"
    ).exists()
    assert "in use" in command.run("models").stdout and "too little feedback" in command.run("status").stdout
    assert [entry["id"] for entry in command.json("feed", "stranger")["items"]] == ["a", "b"]


@pytest.mark.slow
def test_a_timed_retraining_switches_versions_under_load(command, kafka, redis):
    command.configure("[train]\nevery_minutes = 0.02")
    command.load(*audience.catalogue(), *audience.reading())
    sent = []
    with command.serve("--kafka", kafka.address, "--redis", redis.url) as server:
        server.idle()

        def keep_busy():
            sent.append(reader := f"live{len(sent)}")
            produce(kafka, f"{command.prefix}.feedback", [did(reader, "birds-1", at=NOW)])
            wait_for(lambda: redis.client.exists(f"{command.prefix}:feed:default:{reader}"), "a live feed")
            assert len(server.feed("reader0")) == 10
            time.sleep(0.2)
            return redis.client.get(f"{command.prefix}:model")

        model = json.loads(wait_for(keep_busy, "a model", 300))
        assert (model["version"], model["folder"], model["towers"]) == (1, "models/1/", True)
        assert model["evaluation"]["methods"]["feed"]["ndcg"] > 0 and len(sent) > 5
        assert server.idle()["readers"] == 300 + len(sent)
        in_redis = json.loads(redis.client.get(f"{command.prefix}:feed:default:reader0"))
        assert {audience.topic_of(entry["id"]) for entry in in_redis[:5]} == {"birds"}
        assert "tensorflow" not in Path(f"/proc/{server.process.pid}/maps").read_text()

        wait_for(lambda: (command.data / "training").exists(), "the next training")
        server.process.terminate()
        assert server.process.wait(30) == 0
    assert (
        "birds-" in command.run("feed", "reader0").stdout
        and "Observations" in command.run("reader", "reader0").stdout
    )
    assert "towers" in command.run("evaluate").stdout and len(command.json("models")["versions"]) == 1


def fake_trainer(monkeypatch, code):
    monkeypatch.setattr(trainer, "COMMAND", [sys.executable, "-c", code])


PUBLISHES = """
import json, pathlib, sys
work = pathlib.Path(sys.argv[2])
(work / "version").mkdir()
manifest = {"trained_at": "", "towers": False, "embedding_model": "none", "evaluation": None}
(work / "version/manifest.json").write_text(json.dumps(manifest))
(work / "training.json").write_text('{"at": "", "outcome": "done"}')
"""


def test_versions_are_pruned_and_can_be_gone_back_to(site, monkeypatch):
    fake_trainer(monkeypatch, PUBLISHES)
    site.open()
    assert [site.service.train().published for _ in range(7)] == [1, 2, 3, 4, 5, 6, 7]
    site.service.use_model(use=4)
    site.restart()
    assert [(v.version, v.current) for v in site.service.models().versions] == [
        (n, n == 4) for n in range(3, 8)
    ]
    with pytest.raises(UsageError, match="no model version 2"):
        site.service.use_model(use=2)
    assert site.service.train().published == 8


@pytest.mark.parametrize(
    ("ending", "outcome"), [("sys.exit(3)", "status 3"), ("sys.stdin.read()", "too long")]
)
def test_a_trainer_that_dies_or_hangs_harms_nothing(site, monkeypatch, ending, outcome):
    fake_trainer(monkeypatch, PUBLISHES)
    site.open().send(publish("a"))
    site.service.train()
    fake_trainer(monkeypatch, PUBLISHES + ending)
    monkeypatch.setattr(trainer, "_MOST_SECONDS", 3)
    assert site.service.train().failed
    status = site.status()
    assert (status.model_version, status.idle, site.feed("r")) == (
        1,
        True,
        ["a"],
    ) and outcome in status.problems[0]
    assert not (site.folder / "training").exists()


def test_a_checkpoint_that_fails_is_only_a_failed_training(site, monkeypatch):
    checkpoint = site.open().worker.database.checkpoint
    monkeypatch.setattr(site.worker.database, "checkpoint", lambda path: checkpoint(path / "no" / "such"))
    site.now += 3600
    assert site.worker.trainer.step() and site.status().last_training.failed


def test_the_timer_trains_only_when_something_has_changed(site, monkeypatch):
    fake_trainer(monkeypatch, PUBLISHES)
    site.open()
    ran = []
    for minutes, events in [(59, [publish("a")]), (2, []), (61, []), (0, [publish("b")])]:
        site.now += minutes * 60
        site.send(*events)
        ran.append(site.worker.trainer.step())
    assert ran == [False, True, False, True]


def test_feeds_go_on_without_a_model_that_is_lost(site, monkeypatch):
    fake_trainer(monkeypatch, PUBLISHES)
    site.open().send(publish("a"))
    site.service.train()
    shutil.rmtree(site.folder / "models")
    site.restart()
    assert site.feed("r") == ["a"] and "model-free" in site.status().problems[0]
