"""`--sync` of a feed removes what the feed has lost, and keeps what newer entries have pushed out."""

import json

import pytest

from tests.support.command import Command


def day(number):
    return f"2020-05-{number:02}T10:00:00Z"


def atom(site, days, changed):
    entries = "".join(
        f"<entry><id>{site}{n}</id><title>Day {n}</title><published>{day(n)}</published>"
        f"<updated>{day(changed.get(n, n))}</updated></entry>"
        for n in days
    )
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><id>{site}</id>{entries}</feed>'


def undated(site, days, _):
    items = [{"id": f"{site}{n}", "title": f"Day {n}"} for n in days]
    return json.dumps({"version": "https://jsonfeed.org/version/1.1", "title": site, "items": items})


# The store has the days 1 to 8. For each site: its format, its later feed, its edits, and what is gone.
SITES = {
    "latest": (atom, [9, 8, 6, 5], {}, {7}),
    "oldest-first": (atom, [5, 6, 8, 9], {}, {7}),
    "pinned": (atom, [1, 9, 8, 6, 5], {}, {7}),
    "by-last-change": (atom, [9, 8, 6, 1], {1: 5}, {7}),
    "undated": (undated, [9, 8, 6, 5], {}, set()),
}


@pytest.fixture(scope="module")
def synced(tmp_path_factory):
    """The visible ids, and what the sync said."""
    command = Command(tmp_path_factory.mktemp("feeds"))
    for site, (feed, *_) in SITES.items():
        (command.folder / site).write_text(feed(site, range(8, 0, -1), {}))
    command.run("import", *SITES)
    for site, (feed, days, changed, _) in SITES.items():
        (command.folder / site).write_text(feed(site, days, changed))
    said = command.run("import", *SITES, "--sync", "--force").stderr
    events = map(json.loads, command.run("export", "--events").stdout.splitlines())
    return {event["id"] for event in events if event["event"] == "publish"}, said


@pytest.mark.parametrize("site", SITES)
def test_only_an_entry_that_the_feed_should_hold_is_removed(synced, site):
    assert {n for n in range(1, 10) if f"{site}{n}" not in synced[0]} == SITES[site][-1]


def test_a_feed_without_dates_says_why_nothing_is_removed(synced):
    assert "undated has no dates" in synced[1]
