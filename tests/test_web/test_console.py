import re
import subprocess
import time
import tomllib

import pytest
from playwright.sync_api import expect

from schemas.settings import Settings
from tests.servers.processes import wait_for
from tests.support.command import TOKEN
from tests.support.events import MARKUP, did, publish, search
from tests.support.redis_keys import listed


@pytest.fixture
def server(command, redis, page):
    with command.serve("--redis", redis.url) as server:
        server.send(
            publish("ferry", title="Storm stops the island ferry", labels="Boats", type="news"),
            publish("timetable", title="Island ferry timetable", labels="Boats"),
            publish("markup", title=MARKUP, text="An island choir", labels=MARKUP, type="news"),
        )
        page.goto(f"{server.stranger.base_url}/console")
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("heading", name="Newest")).to_be_visible()
        yield server


def go(page, place):
    page.evaluate("place => location.hash = place", place)


def titles(page, name="Related"):
    return page.get_by_role("region", name=name).get_by_role("link")


def test_search_explain_pin_and_block_reach_redis(server, page, command, redis):
    page.get_by_role("searchbox").fill("storm sto")
    expect(page.get_by_role("listitem")).to_have_count(1)
    page.get_by_role("link", name="Storm stops").click()
    expect(titles(page)).to_have_text(["Island ferry timetable", MARKUP])
    page.get_by_role("img", name=re.compile(r"Words 0\.\d+, .*Labels")).click()
    expect(page.get_by_role("row", name=re.compile("^Words")).first).to_contain_text("ferry")

    page.get_by_role("button", name=f"Pin {MARKUP}").click()
    expect(titles(page)).to_have_text([MARKUP, "Island ferry timetable"])
    wait_for(lambda: listed(redis, command.prefix)["ferry"] == ["markup", "timetable"], "the pin in Redis")
    page.get_by_role("button", name="Block Island").click()
    wait_for(lambda: listed(redis, command.prefix)["ferry"] == ["markup"], "the block in Redis")
    page.get_by_role("button", name="Unblock Island").click()
    expect(titles(page)).to_have_count(2)


def test_corrected_labels_outlive_a_publish(server, page):
    go(page, "item?id=ferry")
    page.get_by_role("button", name="Remove Boats").click()
    expect(page.get_by_role("button", name="Add Boats")).to_be_visible()
    page.get_by_label("Another label").fill("Weather")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Remove Weather")).to_be_visible()
    server.send(publish("ferry", None, labels="Boats"))
    assert [
        label["label"] for label in server.client.get("/item?id=ferry").json()["labels"] if label["active"]
    ] == ["Weather"]


def test_other_weights_reorder_a_preview_and_are_valid_settings(server, page):
    go(page, "item?id=ferry&by=weights")
    page.get_by_role("slider", name="Type").fill("1")
    expect(titles(page, "Try weights")).to_have_text([MARKUP, "Island ferry timetable"])
    settings = Settings.model_validate(tomllib.loads(page.locator("pre").inner_text()))
    assert settings.contexts["default"].weights["type"] == 1 and server.similar("ferry") == [
        "timetable",
        "markup",
    ]


@pytest.mark.parametrize("width", [360, 1280])
def test_every_page_shows_markup_as_text_and_fits(server, page, width):
    now = time.time() - 60
    server.post(publish(MARKUP, published_at=MARKUP))
    server.send(
        did("r", "ferry", at=now),
        did("r", "markup", "click", now, via=MARKUP),
        search(MARKUP, 1, 9, position=20),
    )
    page.set_viewport_size({"width": width, "height": 700})
    places = {
        "item?id=markup": "Related searches",
        "readers": "Trending",
        "readers?id=r": "Their feed",
        "reports?name=clicks": "Most clicked",
        "reports?name=searches": "Queries by clicks",
        "health": "Rejected events (1)",
    }
    for place, heading in places.items():
        go(page, place)
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
        expect(page.locator("main")).to_contain_text("<img src=x")
        assert page.locator("main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    expect(page.get_by_text("Publish to Redis")).to_be_visible()
    go(page, "reports")
    expect(page.get_by_role("img", name="Visits on each day")).to_be_visible()


def test_it_is_behind_the_token(server, page):
    assert [client.get("/console").status_code for client in (server.stranger, server.client)] == [401, 200]
    assert {server.stranger.get(path).status_code for path in ("/items", "/settings", "/readers")} == {401}
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is neither a key nor the token.")


def sign_in(page, key):
    page.get_by_label("Key or token").fill(key)
    page.keyboard.press("Enter")


def test_an_editor_sees_no_readers_and_signs_the_picks(server, page):
    keys = {
        role: server.client.post("/keys", json={"name": name, "role": role}).json()["key"]
        for name, role in ((MARKUP, "editor"), ("app", "read"))
    }
    pages = page.get_by_role("navigation", name="Pages").get_by_role("link")
    expect(pages).to_have_text(["Items", "Readers", "Reports", "Health"])
    page.get_by_role("button", name="Sign out").click()
    sign_in(page, keys["read"])
    expect(page.get_by_role("alert")).to_contain_text("needs a key with the role editor or admin")
    sign_in(page, keys["editor"])
    expect(pages).to_have_text(["Items", "Reports"])
    places = {
        "readers?id=r": "For administrators",
        "reports?name=clicks": "Most clicked",
        "health": "For administrators",
        "reports?name=searches": "No search statistics yet",
        "item?id=ferry&by=weights": "Related searches",
    }
    for place, heading in places.items():
        go(page, place)
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
    go(page, "item?id=ferry")
    page.get_by_role("button", name="Pin Island").click()
    expect(page.get_by_text("Last changed")).to_contain_text(f"by {MARKUP} on")

    server.client.delete("/keys", params={"name": MARKUP}).raise_for_status()
    go(page, "reports")
    expect(page.get_by_role("alert")).to_have_text("That is neither a key nor the token.")
    sign_in(page, TOKEN)
    expect(pages).to_have_count(4)


def test_the_demo_opens_the_console_and_a_sample_page(command, page):
    with subprocess.Popen(command.line("demo", "--serve"), stdout=subprocess.PIPE, text=True) as demo:
        try:
            addresses = (found[0] for line in demo.stdout if (found := re.search(r"http://\S+", line)))
            page.goto(next(addresses))
            expect(page.get_by_role("heading", name="Newest")).to_be_visible()
            assert "token" not in page.url
            page.goto(next(addresses))
            expect(page.get_by_role("link")).to_have_count(7)
        finally:
            demo.terminate()
