import json
import random

import pytest

from recsys_core.catalogue.addresses import Address
from recsys_core.catalogue.links import links_of
from recsys_core.catalogue.record import Record, Stamp, merge
from recsys_core.queries.as_events import record_events
from schemas import limits
from schemas.parsing import parse_event
from tests.support.events import edit, publish, unpublish


def merged(*events):
    record = Record()
    for arrival, event in enumerate(events):
        record = merge(record, parse_event(json.dumps(event).encode()), Stamp(event["at"], arrival, 0, 0))
    return record


def paths(*events):
    return [address.path for address in links_of(merged(*events).fields)]


def anchors(*links):
    return "".join(f'<a href="{link}">see</a>' for link in links)


@pytest.mark.parametrize("url", ["https://example.org/news/storm/", "/news/storm/"])
@pytest.mark.parametrize(
    "link",
    [
        "../café",
        "/news/caf%C3%A9/index.html#top",
        " HTTP://WWW.Example.org:80/news/café/ ",
        "//example.org/news/café?utm_source=x&amp;fbclid=1",
    ],
)
def test_a_link_finds_its_page_however_it_is_written(url, link):
    (found,) = links_of(merged(publish("a", 1, url=url, html=anchors(link, link + "#more"))).fields)
    assert found.matches(Address.of("https://example.org/news/café/"))


def test_only_seen_links_to_other_pages_count():
    html = anchors(
        "#top", "", "./", "/a/#x", "mailto:a@example.org", "JavaScript:go()", "//[oops", "/b", "/b/"
    )
    html += f"<template>{anchors('/c')}</template><!-- {anchors('/d')} --><a name=e>e</a>"
    assert paths(publish("a", 1, url="/a/", html=html)) == ["b"]
    assert paths(publish("a", 1, links=["../b", "/c"])) == ["b", "c"]
    assert paths(publish("a", 1, url="http://[oops", links=["b", "https://example.org/c"])) == ["c"]


def test_links_past_the_limit_are_left_out():
    links = ["/" + "x" * limits.LINK_CHARS, *(f"/{n}" for n in range(3 * limits.LINKS))]
    first = [str(n) for n in range(limits.LINKS)]
    assert paths(publish("a", 1, links=links)) == paths(publish("a", 1, html=anchors(*links))) == first


def test_links_follow_the_body_unless_the_item_has_its_own():
    start = publish("a", 1, url="/old/a", html=anchors("b"))
    assert paths(start, edit("a", 2, url="/new/a")) == ["new/b"]
    assert paths(start, edit("a", 2, html=anchors("c"))) == ["old/c"]
    assert paths(start, edit("a", 2, text="plain")) == paths(start, edit("a", 2, links=[])) == []
    assert paths(start, edit("a", 2, links="/own"), edit("a", 3, html=anchors("c"))) == ["own"]
    assert paths(start, edit("a", 2, links="/own"), edit("a", 3, links=None)) == ["old/b"]
    assert paths(start, publish("a", 2, keep_fields=["text"])) == ["b"]
    assert paths(start, unpublish("a", 2), publish("a", 3, keep_fields=["text", "links"])) == []


def test_links_are_the_same_in_any_order_and_after_an_export():
    rng = random.Random(1)

    def event(at):
        link = f"{at}?a=1&copy='2'"
        fields = {
            "html": anchors(link),
            "text": f"t{at}",
            "links": rng.choice([[link], []]),
            "url": f"/{at}/",
        }
        some = {
            name: rng.choice([value, value, None]) for name, value in fields.items() if rng.random() < 0.4
        }
        kept = publish("a", at, keep_fields=rng.sample(["text", "links"], rng.randrange(3)), **some)
        return rng.choices([kept, edit("a", at, **some), unpublish("a", at)], [3, 4, 1])[0]

    for _ in range(200):
        events = [event(at) for at in range(1, 6)]
        record = merged(*events)
        assert merged(*rng.sample(events, 5)).fields == record.fields
        assert merged(*record_events("a", record, None)).fields == record.fields
