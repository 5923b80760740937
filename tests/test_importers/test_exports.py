"""WordPress, Ghost, feeds and tables."""

import gzip
import json
import zipfile

import pytest

from schemas.errors import UsageError
from streams.importers.files import open_source
from tests.support.events import NOW, unpublish
from tests.support.sources import (
    events_in,
    ghost_export,
    ghost_post,
    load,
    wordpress_export,
    wordpress_post,
    write,
)

TERMS = """<category domain="post_tag" nicename="r"><![CDATA[Rock &amp; roll]]></category>
    <category domain="category" nicename="uncategorized">Uncategorized</category>
    <category domain="category" nicename="music">Music</category>
    <wp:postmeta><wp:meta_key>_thumbnail_id</wp:meta_key><wp:meta_value>9</wp:meta_value></wp:postmeta>"""
BODY = '<!-- wp:paragraph --><p>[caption id="x"]A band[/caption] played [very loud].</p>[gallery]\nhttps://video.example/v'
WORDPRESS = wordpress_export(
    wordpress_post(1, title="<em>Live</em> &amp; loud", body=BODY, more=TERMS),
    wordpress_post(2, type="page"),
    wordpress_post(3, "future", date="2030-01-01 00:00:00"),
    *(wordpress_post(status, status) for status in ("draft", "private", "pending", "trash")),
    wordpress_post(4, more="<wp:post_password>open</wp:post_password>"),
    wordpress_post(5, type="order"),
    wordpress_post(9, "inherit", type="attachment", more="<wp:attachment_url>/band.jpg</wp:attachment_url>"),
)


def test_wordpress_shows_exactly_its_public_posts_and_pages(site, tmp_path):
    assert load(site.open(), write(tmp_path, {"export.xml": WORDPRESS})) == ["1", "2"]
    item = site.service.item("1")
    assert (item.title, item.text) == ("Live & loud", "A band played [very loud].")
    assert item.image == "https://blog.example/band.jpg"
    assert (item.labels[0].label, item.categories, item.date) == (
        "Rock & roll",
        ["Music"],
        "2020-05-01T10:00:00Z",
    )
    site.now = 1_900_000_000
    site.send()
    assert sorted(site.lists()) == ["1", "2", "3"]


def test_wordpress_names_the_types_that_it_leaves_out(tmp_path):
    path = write(tmp_path, {"export.xml": WORDPRESS})
    usual, more = open_source(path), open_source(path, ["order"])
    assert len(list(more)) == len(list(usual)) + 1 and "--post-type order" in usual.notes.pop()


def test_wordpress_as_servers_really_send_it(tmp_path):
    clean = events_in(write(tmp_path, {"clean.xml": WORDPRESS}))
    messy = "\ufeff\n\n" + WORDPRESS.replace("played", "play\x0bed").replace(
        "http://wordpress", "https://wordpress"
    )
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("site/001.xml", WORDPRESS)
    write(tmp_path, {"download": messy, "export.xml.gz": gzip.compress(WORDPRESS.encode())})
    assert [events_in(tmp_path / name) for name in ("download", "export.zip", "export.xml.gz")] == [clean] * 3


def test_an_old_export_does_not_undo_a_takedown_even_as_a_fresh_copy(site, tmp_path):
    site.open().send(unpublish(1, NOW - 999_999), unpublish("a", NOW - 999_999))
    assert load(site, write(tmp_path, {"export.xml": WORDPRESS})) == ["2"]
    assert load(site, write(tmp_path, {"ghost.json": ghost_export(ghost_post("a"))})) == ["2"]


GHOST = ghost_export(
    ghost_post("open", feature_image="__GHOST_URL__/content/a.jpg"),
    ghost_post("soon", status="scheduled", published_at="2030-01-01T00:00:00.000Z"),
    *(ghost_post(who, visibility=who) for who in ("members", "paid", "tiers")),
    *(ghost_post(status, status=status) for status in ("draft", "sent")),
    ghost_post("letter", status="scheduled"),
    posts_meta=[{"post_id": "letter", "email_only": 1}],
    tags=[{"id": "1", "name": "Boats"}, {"id": "2", "name": "#layout"}],
    posts_tags=[{"post_id": "open", "tag_id": tag} for tag in "12"],
    settings=[{"key": "locale", "value": "de"}, {"key": "is_private", "value": "false"}],
)


def test_ghost_keeps_members_posts_out_of_the_default_context(site, tmp_path):
    load(site.open('timezone = "Asia/Tokyo"\n[contexts.members]'), write(tmp_path, {"ghost.json": GHOST}))
    assert (list(site.lists()), list(site.lists("members"))) == (["open"], ["members"])
    item = site.service.item("open")
    assert (item.url, item.image, item.language, item.date) == (
        "/open/",
        "/content/a.jpg",
        "de",
        "2020-05-01T10:00:00Z",
    )
    assert [label.label for label in item.labels if label.active] == ["Boats"]


def test_a_ghost_site_with_a_password_is_for_members(tmp_path):
    assert events_in(write(tmp_path, {"a.json": GHOST.replace('"false"', '"true"')}))["open"]["contexts"] == [
        "members"
    ]


RSS = """<rss version="2.0"><channel><language>fr</language><item><guid isPermaLink="false">a</guid>
    <title>Q&amp;A</title><link>https://example.org/a</link><category>Boats</category>
    <pubDate>Fri, 01 May 2020 12:00:00 +0200</pubDate>
    <description>&lt;p&gt;Hello&nbsp;there</description></item>
    </channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom" xmlns:app="http://www.w3.org/2007/app" xml:lang="fr">
    <entry><id>a</id><title type="html">Q&amp;amp;A</title><link href="https://example.org/a"/>
    <category term="Boats"/>
    <published>2020-05-01T10:00:00Z</published><content type="text">Hello there</content></entry>
    <entry><id>b</id><title>Secret</title><app:control><app:draft>yes</app:draft></app:control></entry></feed>"""
JSON_ITEM = {
    "id": "a",
    "title": "Q&A",
    "url": "https://example.org/a",
    "tags": ["Boats"],
    "content_html": "<p>Hello there",
}
JSON_FEED = {"items": [JSON_ITEM | {"date_published": "2020-05-01T10:00:00Z"}], "language": "fr"}
TABLE = (
    "Post ID;Title;Link;Tags;Date;Lang;Content\n"
    + 'a;Q&A;https://example.org/a;Boats;"May 1, 2020 10:00 UTC";fr;<p>Hello there'
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("feed.xml", RSS),
        ("feed", ATOM),
        ("feed.json", json.dumps(JSON_FEED | {"version": "https://jsonfeed.org/version/1.1"})),
        ("posts.csv", f"Our posts\n\n{TABLE}"),
    ],
)
def test_one_post_in_each_format(site, tmp_path, name, text):
    assert load(site.open(), write(tmp_path, {name: text})) == ["a"]
    item = site.service.item("a")
    assert (item.title, item.url, item.text, item.language) == (
        "Q&A",
        "https://example.org/a",
        "Hello there",
        "fr",
    )
    assert (item.labels[0].label, item.date) == ("Boats", "2020-05-01T10:00:00Z")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.xml", WORDPRESS[:-300], "cut short"),
        ("a.xml", RSS[:-30], "cut short"),
        ("a.json", GHOST[:-30], "cut short"),
        ("a.xml", "<html><body>Not found</body></html>", "nor an RSS or Atom feed"),
        ("a.csv", 'id,title\na,"Open quote\nb,Next', "a.csv:2: not CSV"),
        ("a.csv", "id,title,body,content\na,b,c,d", "two columns mean 'html'"),
    ],
)
def test_a_damaged_source_is_refused(tmp_path, name, text, cause):
    with pytest.raises(UsageError, match=cause):
        events_in(write(tmp_path, {name: text}))


def test_a_table_of_items(site, tmp_path):
    rows = [
        "id,title,status,tags,date",
        'a,A,Published,"Rock, paper|scissors",',
        "b,B,draft,,",
        "c,C,scheduled,,2999-01-01",
        "d,D,maybe,,",
        "e,E,publish,,01/02/2020",
        "1.23E+15,F,publish,,",
        "g,Hello, world,publish,x,2020-01-01",
    ]
    assert load(site.open(), write(tmp_path, {"a.csv": "\n".join(rows)})) == ["a"]
    assert site.catalogue.store.items["a"].features.labels == ("rock, paper", "scissors")
    causes = [reject.reason.partition(":")[0] for reject in site.service.rejected(None)]
    assert causes[:3] == ["status", "published_at", "id"] and "6 cells under 5 headers" in causes[3]


def test_a_table_of_feedback(site, tmp_path):
    load(
        site.open(),
        write(
            tmp_path,
            {"a.csv": f"userId;item_id;rating;timestamp\n007;1.0;4,5;1.6.2025 10:00\n007;b;;{NOW:.0f}"},
        ),
    )
    actions = site.service.reader("007").actions
    assert [(action["item"], action["action"], action.get("value")) for action in actions] == [
        ("1", "rate", 4.5),
        ("b", "view", None),
    ]
    assert actions[0]["at"] == "2025-06-01T10:00:00Z"


def test_an_emoji_in_two_halves(tmp_path):
    assert (
        events_in(write(tmp_path, {"a.xml": RSS.replace("Q&amp;A", "&#55357;&#xDE00;")}))["a"]["title"]
        == "😀"
    )
