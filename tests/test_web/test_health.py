"""Health follows the server by itself."""

import os
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from schemas.results import ModelVersion, Training
from tests.servers.processes import wait_for
from tests.support.events import MARKUP, tagged
from tests.test_web.console import assert_fits, drawn, go, tab_to, visit

SETTINGS = "train.every_minutes = 0"
EVENTS = tagged("a", "b", title="Ferry")


@pytest.fixture
def health(console, phone):
    console.client.delete("/rejected").raise_for_status()
    phone.clock.install()
    visit(phone, console, "health")
    return phone


def refreshed(page, condition):
    """Moves the page's clock on until it shows something."""
    wait_for(lambda: page.clock.run_for(2000) or condition(), "the page to follow")


def shows(page, text):
    refreshed(page, page.get_by_text(text).first.is_visible)


def test_rejected_events_and_drops_arrive_around_an_open_entry(console, health):
    console.post(MARKUP, MARKUP)
    shows(health, "Rejected events (2)")
    entry = health.locator("summary").last
    tab_to(health, entry)
    health.keyboard.press("Enter")
    health.evaluate("getSelection().selectAllChildren(document.querySelector('[open] pre'))")

    console.post(*(f"bad {n} {'x' * 200}" for n in range(30)))
    console.stranger.get("/pixel.gif", headers={"user-agent": "Googlebot"})
    shows(health, "Rejected events (32)")
    shows(health, "Pixel hits that were dropped")
    expect(health.locator("summary")).to_have_count(21)
    expect(health.locator("pre").first).to_contain_text("bad 29")
    expect(health.locator("[open] > summary")).to_be_focused()
    assert health.evaluate("String(getSelection())") == MARKUP
    assert_fits(health)

    tab_to(health, health.get_by_role("button", name="Forget all"))
    health.evaluate("() => void (window.confirm = () => true)")
    health.keyboard.press("Enter")
    expect(health.get_by_role("heading", name="Rejected events (0)")).to_be_focused()
    expect(health.locator("summary")).to_have_count(0)


def test_an_outage_is_shown_above_the_last_figures_until_it_ends(health):
    health.route("**/status?*", lambda route: route.abort())
    shows(health, "This page is out of date. The server does not answer.")
    expect(health.get_by_text("All is applied")).to_be_visible()
    health.unroute("**/status?*")
    refreshed(health, health.get_by_text("out of date").is_hidden)


def test_new_versions_fit_a_phone_and_leave_the_focus_alone(health):
    def version(number):
        evaluation = {"methods": {"feed": {"ndcg": 0.25}}}
        fields = {"trained_at": "2025-09-28T10:00:00Z", "towers": True, "evaluation": evaluation}
        return {"version": number, "current": number == 1002, **fields}

    versions = [version(1001), version(1002)]
    health.route("**/models?*", lambda route: route.fulfill(json={"versions": versions}))
    shows(health, "Version 1002")
    tab_to(health, use := health.get_by_role("button", name="Use version 1001"))
    versions.append(version(1003))
    shows(health, "Version 1003")
    expect(use).to_be_focused()
    assert_fits(health)
    with health.expect_request("**/models?use=1001"):
        health.keyboard.press("Enter")
    drawn(health)
    expect(use).to_be_focused()


@contextmanager
def training_held(server):
    def children():
        files = Path(f"/proc/{server.process.pid}/task").glob("*/children")
        return [int(pid) for file in files for pid in file.read_text().split()]

    (trainer,) = wait_for(children, "the trainer")
    os.kill(trainer, signal.SIGSTOP)
    try:
        yield trainer
    finally:
        os.kill(trainer, signal.SIGCONT)


def test_a_training_holds_up_no_pin_and_shows_after_a_reload_until_its_outcome(console, health):
    tab_to(health, train := health.get_by_role("button", name="Train now"))
    health.keyboard.press("Enter")
    expect(health.get_by_text("A training is running")).to_be_visible()
    expect(train).to_be_focused()
    with training_held(console) as trainer:
        go(health, "item?id=a")
        health.get_by_role("button", name="Pin Ferry").click()
        wait_for(lambda: console.client.get("/item?id=a").json()["pinned"] == ["b"], "the pin")
        go(health, "health")
        health.reload()
        expect(health.get_by_text("A training is running, since")).to_be_visible()
        expect(train).to_be_disabled()
        assert_fits(health)
        os.kill(trainer, signal.SIGTERM)  # which is far quicker than letting it load TensorFlow
    shows(health, "Last training failed")
    expect(health.get_by_role("status").filter(has_text="Last training")).to_contain_text("status -15")
    expect(train).to_be_enabled()
    assert_fits(health)


def test_a_training_that_succeeds_shows_its_version(console, health):
    """The answers are made up, since a real one takes long."""
    training = Training(at="2025-09-28T10:00:00Z", outcome="published version 7", published=7).model_dump()
    version = ModelVersion(
        version=7, current=True, trained_at=training["at"], towers=False, embedding_model="", evaluation=None
    )
    status = console.status() | {"last_training": training, "training_since": None}

    def train(route):
        health.route("**/status?*", lambda route: route.fulfill(json=status))
        health.route("**/models?*", lambda route: route.fulfill(json={"versions": [version.model_dump()]}))
        route.fulfill(json=training)

    health.route("**/train?*", train)
    (start := health.get_by_role("button", name="Train now")).press("Enter")
    expect(health.locator("#toast")).to_have_text("Training: published version 7")
    expect(health.get_by_role("row").filter(has_text="Version 7")).to_contain_text("In use")
    expect(health.get_by_text("Last training, 28 Sep")).to_be_visible()
    expect(start).to_be_enabled()
    expect(start).to_be_focused()
