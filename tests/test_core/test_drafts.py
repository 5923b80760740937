"""A draft in Markdown, and the links that a draft has already."""

import pytest

from schemas.errors import UsageError
from schemas.queries import Draft, DraftQuery
from tests.support.events import publish

BODIES = {
    "markdown": {"item": {}, "markdown": "The [ferry](/ferry?utm_source=x) and `[a ferry](/late/)`"},
    "a bare url": {"item": {}, "markdown": "Ferry: https://www.example.org/ferry/#top."},
    "markup": {
        "item": {"html": '<a href="https://example.org/ferry/">Ferry</a> <a href="//example.net/late/">'}
    },
}


@pytest.mark.parametrize("body", BODIES.values(), ids=BODIES)
def test_entries_say_whether_the_draft_links_to_them(site, body):
    site.open().send(
        *(publish(id, title="Ferry", url=f"https://example.org/{id}/") for id in ("ferry", "late"))
    )
    found = site.service.similar_to_draft(DraftQuery(), Draft(**body)).items
    assert [(entry.id, entry.linked) for entry in found] == [("ferry", True), ("late", False)]


def test_markdown_that_cannot_be_read_is_refused(site):
    with pytest.raises(UsageError, match="markdown: has tags nested more than"):
        site.open().service.similar_to_draft(DraftQuery(), Draft(item={}, markdown="<div>" * 2000))
