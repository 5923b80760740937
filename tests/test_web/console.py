"""Using the console as an editor does, and checking what a phone and a keyboard make of it."""

from urllib.parse import quote

from playwright.sync_api import expect

from tests.support.command import TOKEN

PHONE = {"width": 375, "height": 700}

# What sticks out of the window, or hides a part of itself. A field scrolls its own text.
CUT_OFF = """() => [...document.querySelectorAll("html, body *")].filter((part) => {
  if (!part.checkVisibility() || part.closest("input, textarea, select, svg")) return false;
  const { left, right } = part.getBoundingClientRect();
  const hides = getComputedStyle(part).overflowX !== "visible" || part === document.documentElement;
  return left < -1 || right > innerWidth + 1 || (hides && part.scrollWidth > part.clientWidth + 1);
}).map((part) => part.outerHTML.slice(0, 80))"""


def drawn(page):
    """Waits until the page is drawn and no action runs."""
    expect(page.locator("main > *").first).to_be_visible()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def visit(page, server, place="items", key=TOKEN):
    """Signs in, and opens a place such as "item?id=ferry"."""
    page.goto(f"{server.stranger.base_url}/console#token={quote(key)}")
    drawn(page)
    go(page, place)


def go(page, place):
    page.evaluate(
        """(place) => location.hash === `#${place}` || new Promise((resolve) => {
          addEventListener("hashchange", () => resolve(), { once: true });
          location.hash = place;
        })""",
        place,
    )
    drawn(page)


def assert_fits(page):
    assert page.evaluate(CUT_OFF) == []


def tab_to(page, control):
    """Reaches a control with the Tab key alone."""
    expect(control).to_be_visible()
    for _ in range(200):
        if control.evaluate("(control) => control === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {control}")
