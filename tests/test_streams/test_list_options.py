"""The options of the commands that print a list. What the filters mean is tested in the core."""

import time

import pytest

from tests.support.command import Command
from tests.support.events import did, publish

STORIES = {
    "home": {},
    "derby": {"categories": "Football", "authors": "Newsroom", "type": "report"},
    "offer": {"categories": "Advert"},
    "memo": {"type": "memo"},
    "archive": {"published_at": "2009-05-01"},
    "suomi": {"language": "fi"},
}
LISTS = ["similar home", "similar home --by readers", "feed me", "trending", "search lighthouse"]


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    command, at = Command(tmp_path_factory.mktemp("options")), time.time() - 900
    command.load(
        *(publish(id, at, title="Lighthouse", **fields) for id, fields in STORIES.items()),
        *(did(f"r{n}", id, at=at + 1 + step) for n in range(4) for step, id in enumerate(STORIES)),
        did("me", "home", at=at + 1),
    )
    return lambda line: [entry["id"] for entry in command.json(*line.split())["items"]]


@pytest.mark.parametrize("ask", LISTS)
def test_every_list_takes_the_filters(listed, ask):
    for only in ("--category football", "--author newsroom", "--type report"):
        assert listed(f"{ask} {only}") == ["derby"]
    refusing = "--exclude home --exclude suomi --not-type memo --not-category advert --max-age-days 9"
    assert listed(f"{ask} {refusing}") == ["derby"]


def test_pages_languages_and_unread(listed):
    assert listed("similar home --offset 1 --limit 2") == listed("similar home")[1:3]
    assert listed("similar home --language fi") == ["suomi"]
    assert {*listed("trending")} - {*listed("trending --reader me --unread")} == {"home"}
