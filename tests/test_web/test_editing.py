"""An item's page: picks and labels, and what an action leaves alone."""

import re
import time
import uuid

import pytest
from playwright.sync_api import expect

from tests.support.events import context, curate, did, publish
from tests.test_web.console import assert_fits, drawn, go, tab_to, visit

SETTINGS = context(labels=1) + context("paid", labels=1) + context("teasing", 'teasers = ["paid"]', labels=1)
TITLES = ["Anchor", "Buoy", "Compass", "Dinghy"]


class Story:
    """An item and four neighbours, which have nothing in common with those of other tests."""

    def __init__(self, server, page):
        self.server, self.page, self.id = server, page, uuid.uuid4().hex[:8]
        self.label = f"Boats {self.id}"
        others = [self.publish(title, at=time.time() - 100 - place) for place, title in enumerate(TITLES)]
        server.send(publish(self.id, title="Ferry", labels=[self.label]), *others)

    def of(self, title):
        return f"{self.id}-{title}"

    def publish(self, title, **fields):
        return publish(self.of(title), title=title, labels=[self.label], **fields)

    def pick(self, **picks):
        self.server.send(curate(self.id, **picks))

    def open(self, more=""):
        visit(self.page, self.server, f"item?id={self.id}{more}")

    def saved(self, field):
        self.server.idle()
        return self.server.client.get("/item", params={"id": self.id}).json()[field]


@pytest.fixture
def story(console, page):
    return Story(console, page)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def region(page, name="Related"):
    return page.get_by_role("region", name=name)


def named_list(page, name):
    return page.get_by_role("list", name=name, exact=True)


def held(page, pattern):
    """Requests that wait until the test answers them."""
    routes = []
    page.route(pattern, lambda route: routes.append(route))
    return routes


def release(page, routes, how="continue_"):
    while not routes:
        page.evaluate("0")  # lets Playwright deliver the request
    getattr(routes.pop(0), how)()


def add_label(page, label):
    page.get_by_label("Another label").fill(label)
    page.keyboard.press("Enter")


def press(page, control):
    tab_to(page, control)
    page.keyboard.press("Enter")
    drawn(page)
    assert page.evaluate("document.activeElement !== document.body")


def test_picks_are_saved_during_a_training_whose_end_leaves_the_page_alone(story, page):
    visit(page, story.server, "health")
    training = held(page, "**/train?*")
    button(page, "Train now").click()
    go(page, f"item?id={story.id}")
    button(page, "Pin Dinghy").click()
    expect(region(page).get_by_role("link").first).to_have_text("Dinghy")
    add_label(page, "Weather")
    expect(button(page, "Remove Weather")).to_be_visible()
    assert (story.saved("pinned"), story.saved("with_labels")) == ([story.of("Dinghy")], ["Weather"])

    page.keyboard.type("Half a wo")
    training[0].fulfill(status=503, json={"error": "The training has ended."})
    expect(page.locator("#toast")).to_contain_text("has ended")
    expect(page.get_by_label("Another label")).to_have_value("Half a wo")


def test_typing_details_scrolling_and_focus_outlive_a_save(story, page):
    page.set_viewport_size({"width": 1000, "height": 400})
    story.open()
    saves, field = held(page, "**/events?*"), page.get_by_label("Another label")
    region(page).locator("summary").nth(1).click()
    page.get_by_label("Find an item to pin").fill(story.of("Buoy"))
    add_label(page, "Weather")
    page.keyboard.type("S")
    page.evaluate("scrollTo(0, 120)")
    release(page, saves)
    expect(button(page, "Remove Weather")).to_be_visible()
    assert page.evaluate("scrollY") > 100
    page.keyboard.type("ervices")
    expect(field).to_have_value("Services")
    expect(page.locator("details[open]")).to_have_count(1)
    expect(button(named_list(page, "Found"), "Pin Buoy").first).to_be_visible()


def test_a_pick_builds_on_one_that_the_server_has_not_merged_yet(story, page):
    story.open()
    stale = story.server.client.get("/item", params={"id": story.id}).json()
    page.route(f"**/item?id={story.id}", lambda route: route.fulfill(json=stale))
    for title in ("Dinghy", "Anchor"):
        with page.expect_response("**/events?*"):
            button(page, f"Pin {title}").click()
    assert story.saved("pinned") == [story.of("Dinghy"), story.of("Anchor")]
    page.unroute_all(behavior="ignoreErrors")


def test_an_editor_is_told_when_another_has_picked_at_the_same_time(story, page):
    def overtake(route):
        reply = route.fetch()
        story.pick(at=None, blocked=[story.of("Buoy")], by="Bo")
        route.fulfill(response=reply)

    story.open()
    page.route("**/events?*", overtake)
    button(page, "Pin Dinghy").click()
    expect(page.locator("#toast")).to_contain_text("Someone else changed these picks at the same time")
    expect(named_list(page, "Blocked")).to_contain_text("Buoy")


@pytest.mark.parametrize(("verb", "field"), [("Block", "blocked"), ("Pin", "pinned")])
def test_a_slow_double_click_picks_one_item(story, page, verb, field):
    story.open()
    page.clock.set_fixed_time(now := time.time())
    box = region(page).get_by_role("button", name=verb).nth(1).bounding_box()

    def click():
        page.mouse.click(box["x"] + 9, box["y"] + 9)
        drawn(page)
        return len(story.saved(field))

    assert click() == 1
    page.clock.set_fixed_time(now + 0.6)
    assert click() == 1
    page.clock.set_fixed_time(now + 2)
    assert click() == 2


def test_a_failed_save_keeps_the_page_and_every_label(story, phone):
    story.open()
    field, requests = phone.get_by_label("Another label"), held(phone, "**/item?*")
    add_label(phone, "Weather")
    release(phone, requests, "abort")
    expect(phone.locator("#toast")).to_have_text("The server does not answer.")
    expect(field).to_have_value("Weather")
    expect(region(phone).get_by_role("link")).to_have_count(4)

    phone.keyboard.press("Enter")
    phone.keyboard.type("Tides")
    release(phone, requests, "abort")
    expect(phone.get_by_text("“Weather” is not saved.")).to_be_visible()
    assert_fits(phone)
    phone.unroute_all()
    press(phone, button(phone, "Try again"))
    expect(field).to_be_focused()
    expect(field).to_have_value("Tides")
    assert story.saved("with_labels") == ["Weather"]


def test_a_page_that_cannot_be_refreshed_stays(story, page):
    story.open()
    page.route("**/similar?*", lambda route: route.abort())
    button(page, "Block Buoy").click()
    expect(page.locator("#toast")).to_contain_text("This page may be out of date.")
    expect(button(page, "Block Buoy")).to_be_focused()


def test_pins_are_made_and_ordered_by_keyboard(story, phone):
    story.open()
    for title in ("Dinghy", "Buoy", "Compass"):
        press(phone, button(region(phone), f"Pin {title}"))
        expect(button(region(phone), f"Unpin {title}")).to_be_focused()
    for _ in range(3):  # once more than it can move
        press(phone, button(phone, "Move up Compass"))
        expect(button(phone, "Move up Compass")).to_be_focused()
    press(phone, button(phone, "Move down Dinghy"))
    order = ["Compass", "Buoy", "Dinghy"]
    expect(named_list(phone, "Pinned").get_by_role("link")).to_have_text(order)
    assert story.server.similar(story.id) == [story.of(title) for title in [*order, "Anchor"]]
    assert_fits(phone)


def test_the_focus_stays_near_a_control_that_is_gone(story, page):
    story.open()
    press(page, button(page, "Block Buoy"))
    page.keyboard.press("Enter")
    expect(region(page).locator("li:focus")).to_have_count(1)
    assert story.saved("blocked") == [story.of("Buoy")]
    for name in ("Unblock Buoy", f"Remove {story.label}", f"Allow {story.label}"):
        press(page, button(page, name))
        expect(page.locator("aside :focus")).to_have_count(1)
    press(page, page.get_by_role("link", name="By tags"))
    expect(region(page, "By tags")).to_be_visible()
    expect(page.get_by_role("link", name="By tags")).to_be_focused()


def test_a_pin_without_effect_says_why(story, phone):
    twins = (story.publish(title, group=story.id) for title in ("Twin", "Copy"))
    story.server.send(
        story.publish("Premium", contexts="paid"), story.publish("Locked", contexts="paid"), *twins
    )
    story.pick(pinned=[story.of(title) for title in ("Premium", "Future", "Twin", "Copy", "Dinghy")])
    story.open()
    expect(named_list(phone, "Pinned").locator("small")).to_have_text(
        [
            "No effect: it is not in “default”.",
            "No effect: it is not published.",
            "No effect: a copy of it is pinned above.",
        ]
    )
    expect(region(phone).locator(".badge")).to_have_text(["Pinned"] * 2)
    phone.get_by_label("Find an item to pin").fill(story.of("Locked"))
    expect(named_list(phone, "Found").locator("li").first).to_have_text(
        "LockedA pin would have no effect: it is not in “default”."
    )
    assert_fits(phone)

    for more, name in (("by=tags", "By tags"), ("context=paid", "Related")):
        go(phone, f"item?id={story.id}&{more}")
        expect(region(phone, name).get_by_role("button", name="Block").first).to_be_visible()
        expect(region(phone, name).get_by_text(re.compile("^(Pin|Unpin|Pinned)$"))).to_have_count(0)
        assert_fits(phone)
    phone.get_by_role("link", name="Open it in “default”").click()
    expect(button(phone, "Pin Anchor")).to_be_visible()


def test_a_teaser_takes_pins(story, page):
    story.server.send(story.publish("Premium", contexts="paid"), story.publish("Free", contexts="teasing"))
    visit(page, story.server, f"item?id={story.of('Premium')}&context=teasing")
    expect(button(page, "Pin Free")).to_be_visible()


def test_a_label_that_is_taken_back_leaves_no_ban_and_every_ban_can_be_lifted(story, phone):
    story.pick(with_labels=["Straße"], without_labels=["Nobody gave this"])
    story.open()
    add_label(phone, "STRASSE")
    for label in ("STRASSE", story.label):
        press(phone, button(phone, f"Remove {label}"))
    assert (story.saved("with_labels"), story.saved("without_labels")) == (
        [],
        ["Nobody gave this", story.label],
    )
    expect(named_list(phone, "Banned from this item").locator("s")).to_have_text(
        story.saved("without_labels")
    )
    assert_fits(phone)
    for label in ("Nobody gave this", story.label):
        press(phone, button(phone, f"Allow {label}"))
    expect(named_list(phone, "Labels")).to_contain_text(story.label)
    assert story.saved("with_labels") == story.saved("without_labels") == []


def test_the_blend_shows_the_numbers_of_explain_and_takes_pins(story, phone):
    now = time.time() - 60
    reads = [(f"{story.id}-{reader}", id) for reader in range(4) for id in (story.id, story.of("Dinghy"))]
    bystanders = [(f"{story.id}-other-{reader}", story.of("Buoy")) for reader in range(20)]
    story.server.send(*(did(reader, id, "click", now) for reader, id in reads + bystanders))
    why = story.server.client.get("/explain", params={"id": story.id, "other": story.of("Dinghy")}).json()
    assert why["boost"] != 1 and why["blend"]["readers_part"] > 0
    story.open()
    tabs = phone.get_by_role("navigation", name="Lists").get_by_role("link")
    expect(tabs).to_have_text(["Related", "By tags", "Read together", "Blend", "Try weights"])
    press(phone, tabs.nth(3))
    first = region(phone, "Blend").get_by_role("listitem").first
    expect(first.get_by_role("link")).to_have_text("Dinghy")
    press(phone, first.locator("summary"))
    expect(first.locator("td.number")).to_have_text(f"{why['signals']['labels']['contribution']:.3f}")
    expect(first).to_contain_text(f"Similarity {why['similarity']:.3f} × {why['boost']:g} for its type")
    expect(first).to_contain_text(f"4 readers of both add {why['blend']['readers_part']:.3f}")
    expect(first.locator(".score")).to_have_text(f"{why['blend']['score']:.3f}")
    assert_fits(phone)
    press(phone, button(phone, "Pin Compass"))
    expect(first.locator("p").first).to_have_text("CompassPinned")
