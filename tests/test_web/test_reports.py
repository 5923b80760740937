"""Reports and Readers in the console."""

import time
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from schemas.times import DAY
from tests.support.events import BY_LABELS, EARLIER, MARKUP, context, did, publish, search
from tests.test_web.console import assert_fits, go, tab_to, visit

LONG = "Donaudampfschifffahrtsgesellschaftskapitaenswitwenrentenversicherung"
NOON = (time.time() // DAY - 1.5) * DAY
SETTINGS = (
    '[split]\nname = "dates"\ncontexts = ["default", "trial"]\n'
    + BY_LABELS
    + context("trial", 'includes = ["default"]', type=1)
    + context("members", labels=1)
)
EVENTS = [
    publish("ferry", title="Storm stops the ferry", url="/ferry/", labels="Boats", categories=LONG),
    publish("winter", title="The winter timetable", url="/winter/", labels="Boats", links=["/ferry/"]),
    publish("long", EARLIER - 1, title=LONG, url=f"/{LONG}/"),
    publish("markup", EARLIER - 2, title=MARKUP, url="/markup/"),
    *(publish(f"paid{n}", EARLIER - n, title=f"Paid {n}", contexts="members") for n in range(25)),
    *(did("member", f"paid{n}", at=NOON) for n in range(25)),
    did("old", "ferry", at=NOON - 100 * DAY),
    did("early", "ferry", "finish", NOON - 2 * DAY),
    *(did(LONG, id, at=NOON) for id in ("ferry", "long", "markup")),
    did(LONG, "ferry", "finish", NOON + 60),
    *(
        did("clicker", "winter", "click", NOON, via=via)
        for via in ("blend", "constructor", "readers", "similar", "tags", LONG, None)
    ),
    search(f"storm {LONG}", 1_234_567, 123_456_789, position=20, url="/ferry/"),
    search(LONG[::-1], 1, 123_456_789, position=20),
]


def named(time):
    date = datetime.fromtimestamp(time, UTC)
    return f"{date.day} {date:%b} {date.year}".replace("Sep", "Sept")


def card(page, heading):
    return page.locator(".card", has=page.get_by_role("heading", name=heading))


def press(page, control):
    tab_to(page, control)
    page.keyboard.press("Enter")


def test_an_editor_reads_views_and_finishes_by_keyboard(console, page):
    key = console.client.post("/keys", json={"name": "Anna", "role": "editor"}).json()["key"]
    visit(page, console, "reports", key)
    press(page, page.get_by_role("link", name="Views"))
    expect(page.locator(".figure strong")).to_have_text(["5", "2", "40.0%"])
    articles = card(page, "By article").get_by_role("row")
    expect(articles.nth(1).get_by_role("cell")).to_have_text(["Storm stops the ferry", "2", "2", "100.0%"])
    expect(articles.nth(3)).to_contain_text(MARKUP)
    expect(card(page, "By day").get_by_role("cell")).to_have_text(
        [named(NOON), "4", "1", "25.0%", named(NOON - 2 * DAY), "1", "1", "100.0%"]
    )
    press(page, page.get_by_role("link", name="All", exact=True))
    expect(page.locator(".figure strong")).to_have_text(["6", "2", "33.3%"])


@pytest.mark.parametrize(
    ("name", "latest", "none"),
    [
        ("views", "1 of 4 views finished (25.0%)", "0 of 0 views finished"),
        ("flow", "1 of 2 visits went on (50.0%)", "0 of 0 visits went on"),
    ],
)
def test_a_day_of_a_chart_is_read_by_keyboard_and_by_pointer(console, phone, name, latest, none):
    visit(phone, console, f"reports?name={name}")
    tab_to(phone, slider := phone.get_by_role("slider", name="Day"))
    phone.keyboard.press("ArrowLeft")
    expect(slider).to_have_attribute("aria-valuetext", f"{named(NOON - DAY)}: {none}")
    phone.get_by_role("img", name="on each day").locator("span").last.click()
    expect(phone.get_by_text(f"{named(NOON)}: {latest}")).to_be_visible()


def test_an_article_without_links_comes_with_those_that_should_link_to_it(console, page):
    visit(page, console, "reports")
    press(page, page.get_by_role("link", name="Links"))
    orphans = card(page, "Articles that nothing links to (3)")
    expect(orphans.get_by_role("link")).to_have_text(
        ["The winter timetable", "Storm stops the ferry", LONG, MARKUP]
    )
    expect(orphans.get_by_text("No article is related to it.")).to_have_count(2)
    expect(page.get_by_role("navigation", name="Period")).to_have_count(0)
    press(page, orphans.get_by_role("link", name="Storm stops"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Storm stops the ferry")


@pytest.mark.parametrize("name", ["views", "links"])
def test_show_more_goes_on_at_the_first_new_row(console, page, name):
    visit(page, console, f"reports?name={name}&context=members")
    expect(page.get_by_text("And 5 more.")).to_be_visible()
    expect(page.locator(".note code").first).to_have_text("finish" if name == "views" else "html")
    press(page, page.get_by_role("button", name="Show more"))
    expect(articles := page.get_by_role("link", name="Paid")).to_have_count(25)
    expect(articles.nth(20)).to_be_focused()
    expect(page.get_by_role("button", name="Show more")).to_have_count(0)


def test_lists_are_named_as_on_an_item_and_a_sites_own_keep_their_names(console, page):
    visit(page, console, "item?id=ferry")
    on_an_item = page.locator(".tabs a").all_inner_texts()
    go(page, "reports?name=clicks")
    ours = {"Related", "By tags", "Read together", "Blend"}
    names = page.get_by_role("term").all_inner_texts()
    assert set(names) == ours | {"constructor", LONG.lower(), "Not named"} and ours <= set(on_an_item)


def test_a_reader_is_reached_by_keyboard(console, page):
    visit(page, console, "readers")
    press(page, card(page, "Latest readers").get_by_role("link", name="early"))
    expect(card(page, "Lately").get_by_role("link")).to_have_text(["Storm stops the ferry"])
    tab_to(page, page.get_by_label("A reader's id"))
    page.keyboard.type("clicker\n")
    expect(card(page, "Lately").get_by_role("link").first).to_have_text("The winter timetable")


def test_every_table_and_chart_fits_a_phone(console, phone):
    def with_millions(route):
        report = route.fetch().json()
        for row in report["items"] + report.get("kinds", []):
            row |= dict.fromkeys(("views", "finishes", "shows", "clicks"), 12_345_678)
        route.fulfill(json=report)

    phone.route(lambda url: "/report/views" in url or "/report/clicks" in url, with_millions)
    visit(phone, console)
    places = {
        "reports?name=flow&days=all": "Day by day",
        "reports?name=views&days=all": "By article",
        "reports?name=clicks": "The split",
        "reports?name=searches": "poorly placed",
        "reports?name=links": "nothing links to",
        "readers": "Trending",
        f"readers?id={LONG}": "What they read",
    }
    for place, heading in places.items():
        go(phone, place)
        expect(phone.get_by_role("heading", name=heading)).to_be_visible()
        assert_fits(phone)
        assert phone.locator("main img").count() == 0
