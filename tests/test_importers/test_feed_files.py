"""RSS, Atom and JSON Feed as sites really write them."""

import json

import pytest

from streams.importers.files import open_source
from tests.support.sources import events_in, load, write

NAMESPACES = """xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:dc="http://purl.org/dc/elements/1.1/"
    xmlns:m="http://search.yahoo.com/mrss/" xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd" """
OWN = """<title>Bridge opens</title><link>https://town.example/bridge</link>
    <description>Cars cross at noon.</description><pubDate>Tue, 05 May 2020 08:00:00 GMT</pubDate>
    <dc:creator>Mia Roth</dc:creator><category>Roads</category>"""
OTHER = """<title>Other</title><link>https://town.example/other</link><description>Other</description>
    <pubDate>Wed, 06 May 2020 09:00:00 GMT</pubDate><dc:creator>Other</dc:creator><guid>other</guid>
    <category>Other</category><content:encoded>Other</content:encoded>"""


def rss(folder, item, channel=""):
    entry = f'<item><guid isPermaLink="false">a</guid>{item}</item>'
    return write(
        folder, {"a.rss": f'<rss version="2.0" {NAMESPACES}><channel>{channel}{entry}</channel></rss>'}
    )


@pytest.mark.parametrize(
    "other",
    [
        f"<related>{OTHER}</related>",
        f"<item>{OTHER}</item>",
        f'<x:card xmlns:x="urn:x"><x:inner>{OTHER}</x:inner></x:card>',
        f"<image>{OTHER}</image>",
        f"<m:content>{OTHER}<m:title>Other</m:title><m:description>Other</m:description></m:content>",
        "<m:group><m:content><m:category>Other</m:category></m:content></m:group>",
        "<dc:title>Other</dc:title><m:description>Other</m:description><itunes:summary>Other</itunes:summary>",
        "<content:encoded><![CDATA[ ]]></content:encoded>",
        "<content:encoded/><title/><description/>",
    ],
)
def test_an_entry_has_only_its_own_fields(tmp_path, other):
    plain = events_in(rss(tmp_path, OWN))
    assert (plain["a"]["title"], plain["a"]["html"]) == ("Bridge opens", "Cars cross at noon.")
    assert events_in(rss(tmp_path, OWN + other)) == events_in(rss(tmp_path, other + OWN)) == plain


def test_an_authors_own_title_and_link_are_not_the_entrys(tmp_path):
    feed = """<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>a</id>
        <author><name>Mia</name><title>Editor</title><link href="/mia"/></author>
        <source><title>Other</title><link href="/other"/><updated>2019-01-01T00:00:00Z</updated></source>
        <title type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">A <b>bridge</b></div></title>
        <link href="/bridge"/><content type="html"/><summary>It opens.</summary></entry></feed>"""
    event = events_in(write(tmp_path, {"a.atom": feed}))["a"]
    assert [event.get(name) for name in ("title", "url", "authors", "text", "at")] == (
        ["A bridge", "/bridge", ["Mia"], "It opens.", None]
    )


def test_a_video_lends_what_its_entry_lacks(tmp_path):
    video = '<m:title>Clip</m:title><m:description>On film</m:description><m:thumbnail url="/a.jpg"/>'
    event = events_in(rss(tmp_path, f"<title/><m:group>{video}</m:group>"))["a"]
    assert (event["title"], event["html"], event["image"]) == ("Clip", "On film", "/a.jpg")


def test_a_feed_with_loose_tags_is_read_with_a_warning(tmp_path):
    source = open_source(rss(tmp_path, "<title>Bridge</title><description>One<br>two</description>"))
    assert [json.loads(envelope.raw)["title"] for envelope in source] == ["Bridge"]
    assert "not well-formed" in source.notes.pop()


def test_dates_are_right_or_refused(site, tmp_path):
    dates = {
        "2021/7/9 18:00": "2021-07-09T09:00:00Z",  # in the zone of the settings
        "Fri, 09 Jul 2021 18:00:00 CEST": "2021-07-09T16:00:00Z",
        "Fri, 09 Jul 21 18:00 CDT": "2021-07-09T23:00:00Z",
        "9 Jul 2021 18:00:00 GMT+2": "2021-07-09T16:00:00Z",
        **dict.fromkeys(["Fri, 09 Jul 2021 18:00:00 IST", "07/09/2021", "July 2021", "2021-02-30"]),
    }
    items = "".join(f"<item><guid>{date}</guid><pubDate>{date}</pubDate></item>" for date in dates)
    feed = write(tmp_path, {"a.rss": f'<rss version="2.0"><channel>{items}</channel></rss>'})
    shown = load(site.open('timezone = "Asia/Tokyo"'), feed)
    assert {id: site.service.item(id).date if id in shown else None for id in dates} == dates
    assert ["is not a time" in reject.reason for reject in site.service.rejected(None)] == [True] * 4


PREVIEW = '<p>It opens.</p>\n <p>\n <a href="https://town.example/bridge">\n Weiterlesen\n </a>\n </p>\n '


@pytest.mark.parametrize(
    ("generator", "content", "contexts"),
    [
        ("Substack", PREVIEW, ["paid"]),
        ("Substack", PREVIEW.replace("bridge", "tunnel"), None),
        ("Substack", f"{PREVIEW}<p>And more.</p>", None),
        ("Hugo", PREVIEW, None),
        ("Ghost 6.0", "", ["members"]),
        ("Ghost 6.0", "It opens.", None),
    ],
)
def test_a_post_behind_a_wall(tmp_path, generator, content, contexts):
    item = f"{OWN}<content:encoded><![CDATA[{content}]]></content:encoded>"
    source = open_source(rss(tmp_path, item, f"<generator>{generator}</generator>"))
    assert [json.loads(envelope.raw).get("contexts") for envelope in source] == [contexts]
    assert [f"`{contexts[0]}`" in note for note in source.notes] == ([True] if contexts else [])


def test_a_json_feed_from_a_template(tmp_path):
    item = {
        "id": "a",
        "title": "Fish &amp; chips &#x2014; <details> of ?a&copy=1 &notation; &amp;lt;",
        "tags": "Food &amp; drink,Town",
        "date_published": "Fri, 09 Jul 2021 18:00:00 +0200",
    }
    feed = json.dumps({"version": "https://jsonfeed.org/version/1", "items": [item]})
    event = events_in(write(tmp_path, {"a.json": feed}))["a"]
    assert event["title"] == "Fish & chips — <details> of ?a&copy=1 &notation; &lt;"
    assert (event["labels"], event["published_at"]) == (["Food & drink", "Town"], "2021-07-09T18:00:00+02:00")
