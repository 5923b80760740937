import re
import time
import tomllib

import pytest
from playwright.sync_api import expect

from schemas.settings import Settings
from tests.servers.processes import wait_for
from tests.support.command import TOKEN
from tests.support.events import MARKUP, did, publish, search
from tests.support.redis_keys import listed
from tests.test_web.console import assert_fits, drawn, go, tab_to, visit

SETTINGS = 'timezone = "Asia/Tokyo"\n[contexts.default]\n[contexts.paid]'
EVENTS = [
    publish("ferry", title="Storm stops the island ferry", labels="Boats", type="news"),
    publish("timetable", title="Island ferry timetable", labels="Boats"),
    publish("markup", title=MARKUP, text="An island choir", labels=MARKUP, type="news"),
    *(publish(id, title=f"Paid {id}", labels="Money", contexts="paid") for id in ("one", "two", "three")),
]


@pytest.fixture
def server(console, page):
    visit(page, console)
    return console


@pytest.fixture
def server_with_redis(command, redis, page):
    with command.serve("--redis", redis.url) as server:
        server.send(*EVENTS[:3])
        visit(page, server)
        yield server


def titles(page, name="Related"):
    return page.get_by_role("region", name=name).get_by_role("link")


def test_search_explain_pin_and_block_reach_redis(server_with_redis, page, command, redis):
    page.get_by_role("searchbox").fill("storm sto")
    expect(page.get_by_role("listitem")).to_have_count(1)
    page.get_by_role("link", name="Storm stops").click()
    expect(titles(page)).to_have_text(["Island ferry timetable", MARKUP])
    page.get_by_role("img", name=re.compile(r"Words 0\.\d+, .*Labels")).click()
    expect(page.get_by_role("row", name=re.compile("^Words")).first).to_contain_text("ferry")

    page.get_by_role("button", name=f"Pin {MARKUP}").click()
    expect(titles(page)).to_have_text([MARKUP, "Island ferry timetable"])
    wait_for(lambda: listed(redis, command.prefix)["ferry"] == ["markup", "timetable"], "the pin in Redis")
    drawn(page)
    page.get_by_role("button", name="Block Island").click()
    wait_for(lambda: listed(redis, command.prefix)["ferry"] == ["markup"], "the block in Redis")
    page.get_by_role("button", name="Unblock Island").click()
    expect(titles(page)).to_have_count(2)
    go(page, "health")
    expect(page.get_by_text("Publish to Redis")).to_be_visible()


def test_corrected_labels_outlive_a_publish(server, page):
    go(page, "item?id=three&context=paid")
    page.get_by_role("button", name="Remove Money").click()
    expect(page.get_by_role("button", name="Allow Money")).to_be_visible()
    page.get_by_label("Another label").fill("Weather")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Remove Weather")).to_be_visible()
    server.send(publish("three", None, title="Paid three", labels="Money", contexts="paid"))
    assert [
        label["label"] for label in server.client.get("/item?id=three").json()["labels"] if label["active"]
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
        "health": "Rejected events",
    }
    for place, heading in places.items():
        go(page, place)
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
        expect(page.locator("main")).to_contain_text("<img src=x")
        assert page.locator("main img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    go(page, "reports")
    expect(page.get_by_role("img", name="Visits on each day")).to_be_visible()


def test_it_is_behind_the_token(server, page):
    assert [client.get("/console").status_code for client in (server.stranger, server.client)] == [401, 200]
    assert {server.stranger.get(path).status_code for path in ("/items", "/settings", "/readers")} == {401}
    page.get_by_role("button", name="Sign out").click()
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("That is neither a key nor the token.")


def sign_in(page, key):
    expect(page.get_by_label("Key or token")).to_be_focused()
    page.keyboard.type(key)
    page.keyboard.press("Enter")


def add_key(server, name, role):
    return server.client.post("/keys", json={"name": name, "role": role}).json()["key"]


def test_each_role_sees_whose_key_it_is_and_only_its_own_pages(console, phone):
    pages = phone.get_by_role("navigation", name="Pages").get_by_role("link")
    phone.goto(f"{console.stranger.base_url}/console#health")
    for role in ("read", "ingest"):
        sign_in(phone, add_key(console, f"An app to {role}", role))
        expect(phone.get_by_role("alert")).to_contain_text(f"editor or admin. This one has {role}.")
        expect(pages).to_have_count(0)
    assert_fits(phone)
    for name, role in ((None, "admin"), ("Bo", "admin"), ("Anna Berg " * 5 + MARKUP, "editor")):
        sign_in(phone, add_key(console, name, role) if name else TOKEN)
        expect(phone.locator("#caller")).to_have_text(f"{name or 'The token'}{role}")
        expect(phone.locator("main")).to_be_focused()
        for_admins = pages.filter(has_text=re.compile("Readers|Health"))
        expect(for_admins).to_have_count(2 if role == "admin" else 0)
        if role == "admin":
            phone.get_by_role("button", name="Sign out").click()

    assert_fits(phone)
    expect(phone.get_by_role("heading", name="For administrators")).to_be_visible()
    refused = []
    phone.on("response", lambda reply: reply.ok or refused.append(reply.url))
    offered = [link.get_attribute("href")[1:] for link in pages.all()]
    for place in (*offered, "reports?name=clicks", "reports?name=searches", "item?id=ferry&by=weights"):
        go(phone, place)
        expect(phone.get_by_role("heading", level=1)).to_be_visible()
    assert refused == []


def test_a_key_that_is_removed_in_use_loses_no_text_and_the_next_signs_the_picks(console, page):
    visit(page, console, "item?id=two&context=paid", add_key(console, "Leaver", "editor"))
    console.client.delete("/keys", params={"name": "Leaver"}).raise_for_status()
    page.get_by_label("Another label").fill("Weather")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Your key is no longer accepted")
    expect(page.locator("#caller")).to_be_hidden()
    sign_in(page, add_key(console, MARKUP, "editor"))
    expect(page.get_by_label("Another label")).to_have_value("Weather")
    page.get_by_label("Another label").press("Enter")
    expect(page.get_by_text("Last changed")).to_contain_text(f"by {MARKUP} on")


def test_an_editor_who_signs_in_after_an_administrator_does_not_get_their_page(console, page):
    console.post("A line with a reader's address")
    visit(page, console, "health", add_key(console, "Former admin", "admin"))
    expect(page.get_by_text("not JSON").first).to_be_visible()
    console.client.delete("/keys", params={"name": "Former admin"}).raise_for_status()
    page.evaluate("dispatchEvent(new Event('redraw'))")
    sign_in(page, add_key(console, "Next at the desk", "editor"))
    expect(page.get_by_role("heading", name="For administrators")).to_be_visible()
    assert "address" not in page.content()


def test_a_link_with_a_garbled_token_asks_for_a_key(console, page):
    page.goto(f"{console.stranger.base_url}/console#token=100%sure")
    expect(page.get_by_role("alert")).to_have_text("That is neither a key nor the token.")


def test_an_items_date_is_the_day_in_the_sites_time_zone(console, browser):
    console.send(publish("dated", published_at="2025-03-01"))
    with browser.new_page(timezone_id="America/Los_Angeles") as page:
        visit(page, console, "item?id=dated")
        expect(page.locator(".facts")).to_contain_text("1 Mar 2025")


def test_the_context_is_in_every_link_and_outlives_a_reload_and_back(server, phone):
    choice, found = phone.get_by_label("Context"), phone.locator("main").get_by_role("link")
    tab_to(phone, choice)
    phone.keyboard.press("ArrowDown")
    expect(found).to_have_text([re.compile("^Paid")] * 3)
    expect(choice).to_be_focused()
    phone.get_by_role("searchbox").fill("one")
    expect(found).to_have_count(1)
    found.click()
    expect(phone.get_by_role("heading", name="Paid one")).to_be_visible()
    phone.reload()
    expect(titles(phone).first).to_contain_text("Paid")
    assert_fits(phone)
    choice.select_option("default")
    expect(phone.get_by_text("It is not in “default”")).to_be_visible()
    phone.go_back()
    expect(choice).to_have_value("paid")
    phone.go_back()
    expect(phone.get_by_role("searchbox", name="by its words")).to_have_value("one")
    for place in ("item?id=one&", "readers?", "reports?", "health?"):
        go(phone, f"{place}context=paid")
        assert phone.locator("a[href^='#']:not([href*='context=paid'])").count() == 0

    go(phone, "items?context=gone")
    expect(phone.get_by_role("heading", name="No such context")).to_be_visible()
    choice.select_option("default")
    expect(phone.get_by_role("heading", name="Newest")).to_be_visible()
