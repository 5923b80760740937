"""The links in each kind of source."""

import json

from recsys_core.catalogue.links import links_of
from recsys_core.catalogue.record import Record, Stamp, merge
from schemas.parsing import parse_event
from schemas.queries import Draft
from schemas.settings import StrapiType
from streams.cli.list_files import read_draft
from streams.importers.cms.strapi import Hook, hook_events
from tests.support.sources import (
    events_in,
    ghost_export,
    ghost_post,
    load,
    wordpress_export,
    wordpress_post,
    write,
)


def fields_of(event):
    return merge(Record(), event, Stamp(1, 1, 0, 0)).fields


def paths(event):
    return [address.path for address in links_of(fields_of(event))]


def read(folder, files, id):
    return parse_event(json.dumps(events_in(write(folder, files))[id]).encode())


def test_markdown_links_to_urls_and_to_files(tmp_path):
    body = (
        "[a](/about/) [b][ref] [c](<../my café.md#top>) [d](d) ![e](/e.png) `[f](/f)` [g](../../g.md)\n"
        "See https://example.org/bare. `get https://example.org/code` [h](broken.md)\n\n[ref]: ./b/index.md\n"
    )
    files = {
        "guide/a.md": body,
        "guide/b/index.md": "B",
        "my café.md": "C",
        "guide/d.md": "---\nurl: /dee/\n---\nD",
        "guide/broken.md": "---\ntitle: [",
    }
    event = read(tmp_path, files, "guide/a.md")
    assert paths(event) == ["about", "guide/b/index.md", "my café.md", "dee", "g.md", "bare", "broken.md"]
    assert fields_of(event).text == "a b c d [f](/f) g See get h"


def test_a_link_between_files_counts_without_a_url(site, tmp_path):
    files = {"sea/a.md": "[Read](../my%20café.md) [top](a.md#top)", "my café.md": "Coffee", "c.md": "Choir"}
    load(site.open(), write(tmp_path / "docs", files))
    links = {id: site.catalogue.store.items[id].features.links for id in files}
    assert [id for id in files if links["sea/a.md"].lead_to(links[id])] == ["my café.md"]


def test_hugo_refs(tmp_path):
    body = (
        '[b]({{< ref "b" >}}) [c]({{% relref "/news/c.md#top" %}}) [d]({{< ref d.md >}}#top) [e][e]\n'
        '[gone]({{< ref "gone" >}}) {{< ref "b" >}}\n\n[e]: {{< ref path="../news/b.md" >}}\n'
    )
    files = {
        "hugo.toml": 'baseURL = "https://example.org/site/"',
        "content/posts/a.md": body,
        "content/posts/b.md": "---\nslug: bee\n---",
        "content/news/b.md": "",
        "content/news/c/index.md": "",
        "content/d.md": "",
    }
    event = read(tmp_path, files, "posts/a.md")
    assert paths(event) == ["site/posts/bee", "site/news/c", "site/d", "site/news/b"]
    assert fields_of(event).text == "b c d e gone"
    assert (
        events_in(tmp_path / "content/posts/a.md")["posts/a.md"]["html"]
        == (events_in(tmp_path)["posts/a.md"]["html"])
    )
    assert paths(read_draft(tmp_path / "content/posts/a.md").item) == paths(event)


def test_jekyll_tags(tmp_path):
    body = (
        "[b]({{ site.baseurl }}{% post_url 2025-03-02-b %}) [c]({% link c.md %})\n"
        "[b]( {{ site.baseurl }}/{% post_url 2025-03-02-b %} ) [d]({{ '/d/' | prepend: site.baseurl }})\n"
        "[d]({{ site.url }}{{ site.baseurl }}/d/) <a href=\"{{ '/e/' | relative_url }}\">e</a>"
    )
    files = {
        "_config.yml": "baseurl: /blog",
        "_posts/2025-03-01-a.md": body,
        "_posts/2025-03-02-b.md": "",
        "c.md": "---\npermalink: /sea/\n---",
    }
    found = paths(read(tmp_path, files, "_posts/2025-03-01-a.md"))
    assert found == ["blog/2025/03/02/b.html", "blog/sea", "blog/d", "blog/e"]


def test_wordpress_links_and_embeds(tmp_path):
    body = (
        '<a href="/?p=2">Two</a>\nhttps://blog.example/?p=3\n[embed]https://blog.example/four/[/embed]'
        '<img srcset="a.png 1x, https://blog.example/b.png 2x"><!-- see https://blog.example/five -->'
    )
    event = read(tmp_path, {"a.xml": wordpress_export(wordpress_post(1, body=body))}, "1")
    assert (paths(event), fields_of(event).text) == (["?p=2", "?p=3", "four"], "Two")


def test_ghost_links_to_its_own_site(tmp_path):
    export = ghost_export(ghost_post("a", html='<a href="__GHOST_URL__/b/">B</a>'))
    assert paths(read(tmp_path, {"a.json": export}, "a")) == ["b"]


def test_strapi_blocks_and_markdown():
    link = {"type": "link", "url": "/b?x=1&copy=2", "children": [{"type": "text", "text": "B"}]}
    entry = {"id": 1, "publishedAt": "2020-01-01", "content": [{"children": [link]}], "body": "[C](/c)"}
    (sent,) = hook_events(Hook("entry.publish", "article", entry), StrapiType(), lambda _: None)
    assert paths(parse_event(sent.raw)) == ["b?x=1&copy=2", "c"]


def test_a_feed(tmp_path):
    feed = (
        '<rss version="2.0"><channel><item><guid isPermaLink="false">a</guid><link>https://example.org/x/a</link>'
        "<description>&lt;a href='b'>B&lt;/a></description></item></channel></rss>"
    )
    assert paths(read(tmp_path, {"a.xml": feed}, "a")) == ["x/b"]


def test_a_column_of_links(tmp_path):
    table = {"a.csv": 'id,body,links\na,<a href=/z>Z</a>,"/b,c, /d|/e;/f\n/g"\nb,<a href=/z>Z</a>,3\n'}
    assert paths(read(tmp_path, table, "a")) == ["b,c", "d", "e", "f", "g"]
    assert paths(read(tmp_path, table, "b")) == ["z"]


def test_a_bare_url_ends_where_a_reader_would_end_it(tmp_path):
    body = "(https://ex.org/z/) 詳細はhttps://ex.org/b/を参照 https://ex.org/c。続き “https://ex.org/d_(e)”"
    event = read(tmp_path, {"a.md": body + "\n\n<pre>https://ex.org/code</pre>"}, "a.md")
    assert paths(event) == ["z", "b", "c", "d_(e)"] and "続き" in fields_of(event).text


def test_a_markdown_draft_has_its_front_matter(tmp_path):
    (tmp_path / "a.md").write_text("---\ntitle: Ferry\ntags: [boats]\ndraft: true\n---\nNo crossings.")
    fields = fields_of(read_draft(tmp_path / "a.md").item)
    assert (fields.title, fields.labels, fields.text) == ("Ferry", ("boats",), "No crossings.")


def test_a_draft_reaches_a_server_whole():
    draft = Draft.model_validate({"item": {"html": '&lt;b> <a href="/a?b&amp;copy">it</a>', "links": ["/c"]}})
    assert Draft.model_validate(draft.model_dump(mode="json", exclude_unset=True)) == draft
