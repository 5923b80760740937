"""What is read from the pages of a built site."""

import json
import os
import shutil
import subprocess

import pytest

from schemas import limits
from schemas.errors import UsageError
from streams.importers.built.site import BuiltSite
from streams.importers.files import open_source
from tests.servers.processes import program
from tests.support.events import NOW, edit, unpublish
from tests.support.markdown import notes_of
from tests.support.pages import SONGS, STORM, article, canonical, document, meta
from tests.support.sources import events_in, load, write

DATED = meta("article:published_time", "2025-03-14T09:00:00Z")


def built(folder, files):
    write(folder / "public", files)
    return events_in(folder / "public")


def only(folder, page):
    [event] = built(folder, {"a/index.html": page}).values()
    return event


def json_ld(*things):
    return f'<script type="application/ld+json">{json.dumps({"@graph": things})}</script>'


def test_fields_come_from_open_graph(tmp_path):
    tags = {"og:title": "Ferry &amp; storm - Gazette", "og:site_name": "Gazette", "og:image": "a.png"}
    tags |= {"og:description": "No boats", "article:tag": "Wind, rain", "article:section": "News"}
    tags |= {
        "article:author": "https://social.example/ann",
        "author": "Ann Lee",
        "keywords": "Wind, rain,Sea",
    }
    head = DATED + canonical("https://example.org/a/") + "".join(meta(*tag) for tag in tags.items())
    event = only(
        tmp_path, article("Heading", f'{STORM} <a href="../b/#top">More</a>', head, language="de-AT")
    )
    assert event == {
        "event": "publish",
        "id": "/a/",
        "url": "https://example.org/a/",
        "title": "Ferry & storm",
        "language": "de-AT",
        "summary": "No boats",
        "image": "a.png",
        "authors": ["Ann Lee"],
        "labels": ["Wind, rain", "Sea"],
        "categories": ["News"],
        "published_at": "2025-03-14T09:00:00Z",
        "text": f"{STORM} More",
        "links": ["../b/"],
        "page_digest": event["page_digest"],
    }


def test_fields_come_from_json_ld_and_a_paywall_holds(tmp_path):
    story = {"@type": ["NewsArticle"], "datePublished": "2025-03-14", "author": [{"@id": "#ann"}]}
    story |= {"keywords": ["Sea"], "image": {"url": "/a.png"}, "isAccessibleForFree": "False"}
    broken = '<script type="application/ld+json">{"cut</script>'
    event = only(tmp_path, article("Ferry", head=broken + json_ld({"@id": "#ann", "name": "Ann Lee"}, story)))
    assert (event["authors"], event["labels"], event["image"]) == (["Ann Lee"], ["Sea"], "/a.png")
    assert (event["published_at"], event["contexts"]) == ("2025-03-14", ["members"])


@pytest.mark.parametrize(
    "head",
    [
        json_ld({"mainEntity": {"isAccessibleForFree": "https://schema.org/False"}}),
        meta("article:content_tier", "locked"),
        '<meta itemprop="isAccessibleForFree" content="false">',
    ],
)
def test_other_marks_of_a_paywall(tmp_path, head):
    assert only(tmp_path, article("Ferry", head=head))["contexts"] == ["members"]


TEASER = f'<article><h2><a href="/choir/">Choir</a></h2><p>{SONGS}</p></article>'
LATEST = "<ul>" + "".join(f'<li><a href="/{n}/">Another story, number {n}</a>' for n in range(6)) + "</ul>"
STORY = f'<h1>Ferry<a href="#top">¶</a></h1><p>{STORM}<p>{STORM} <a href="/b/">Boats</a>'


@pytest.mark.parametrize(
    "body",
    [
        f"<main>{TEASER}<article>{STORY}</article>{TEASER}</main>",
        f"<main>{STORY}<aside>{SONGS}</aside>{TEASER}{TEASER}</main>",
        f"<header><h1>Gazette</h1></header><div role=main>{STORY}<script>code()</script></div>",
        f'<div><a href="/">Gazette</a></div><div>{STORY}</div><div class="sidebar">{LATEST}</div>',
        f"<main><p>{SONGS * 9}</p><div data-seealso-article>{STORY}</div></main>",
        f"<article>{STORY}</p><div data-seealso><p>{SONGS}</div><p data-seealso-ignore>{SONGS}</p></article>",
        f'<article>{STORY}</p><aside>{LATEST}</aside><div class="post-share">{SONGS}</div></article>',
        f'<main><div class="has-comments">{STORY}</div><article class="comment">{SONGS * 9}</article></main>',
        f"<article>{STORY}</p><nav>{LATEST}</nav><footer>{SONGS}</footer><p hidden>{SONGS}</p></article>",
    ],
)
def test_the_text_and_links_are_the_articles_alone(tmp_path, body):
    event = only(tmp_path, document(body, title="Ferry - Gazette"))
    assert (event["title"], event["text"], event["links"]) == ("Ferry", f"{STORM} {STORM} Boats", ["/b/"])


def test_an_article_keeps_its_own_list_of_links_and_a_section_on_navigation(tmp_path):
    body = f'<main><section><h1>Ships</h1><p>{STORM}<section id="navigation"><p>Stars</section>{LATEST}'
    event = only(tmp_path, document(body))
    assert "Stars" in event["text"] and len(event["links"]) == 6


def test_the_date_is_the_bylines_and_none_from_the_text(tmp_path):
    mention = f'{STORM} <time datetime="2021-01-01">Then</time></p><p>When: <time datetime="2999-01-01">'
    byline = (
        '</p><time class="updated" datetime="2025-04-01"></time><time datetime="2025-03-14">March</time><p>'
    )
    events = built(tmp_path, {"a.html": article("A", mention), "b.html": article("B", byline + STORM)})
    assert "published_at" not in events["/a.html"]
    assert (events["/b.html"]["published_at"], events["/b.html"]["text"]) == ("2025-03-14", STORM)


def test_what_all_pages_say_alike_is_the_sites(tmp_path):
    head = meta("description", "All the island's news") + meta("og:image", "/logo.png")
    head += meta("og:title", "Gazette") + meta("og:url", "https://example.org/0.html")
    pages = {f"{n}.html": document(f"<main><p>{STORM}", head, f"Story {n} – Gazette") for n in range(4)}
    events = built(tmp_path, pages)
    assert [event["title"] for event in events.values()] == [f"Story {n}" for n in range(4)]
    assert not any(event.keys() & {"summary", "image"} for event in events.values())


@pytest.mark.parametrize(
    ("name", "page", "reason"),
    [
        ("old/index.html", article("Old", head='<meta http-equiv="Refresh" content="0;url=/">'), "redirect"),
        ("sent.html", article("Sent", head='<meta name="ROBOTS" content="follow, NOINDEX">'), "noindex"),
        ("a.html", article("A", head=meta("robots", "noindex,max-image-preview:large")), "noindex"),
        ("locked.html", article("Locked", 'Enter the password. <input type="password">'), "no article"),
        ("_modules/a.html", article("Source code", STORM * 9), "no article"),
        ("google1.html", "google-site-verification: google1.html", "no article"),
        (
            "tags/sea/index.html",
            article("Tag", f'{SONGS}</p><h2><a href="/ferry/">Ferry</a></h2>'),
            "only list",
        ),
        ("404.html", article("Not found"), "error pages"),
        ("de/404/index.html", article("Nicht gefunden"), "error pages"),
        ("search.html", document("<main><h1>Search</h1><div></div></main>"), "no article"),
        ("empty.html", b"", "no article"),
        ("print.html", article("Ferry", head=canonical("https://example.org/ferry/")), "copies"),
        ("index.html", document(f"<main>{TEASER}{TEASER}</main>"), "only list"),
        ("all.html", document(f"<main><h1>Archive</h1>{LATEST}</main>"), "only list"),
        (
            "tag.html",
            document(f'<main><h1>Sea</h1><h2><a href="/ferry/">Ferry</a></h2><p>{STORM}'),
            "only list",
        ),
        (
            "days.html",
            document('<main><p>Friday, 14 March 2025: <a href="/ferry/">Ferry</a></main>'),
            "only list",
        ),
    ],
)
def test_pages_that_are_no_articles_are_left_out_and_named(tmp_path, name, page, reason):
    ferry = article(
        "Ferry", f'{STORM}</p><p><a href="/tag.html">Sea</a>', canonical("https://example.org/ferry/")
    )
    source = open_source(write(tmp_path, {"ferry/index.html": ferry, name: page}))
    assert [json.loads(envelope.raw)["id"] for envelope in source] == ["/ferry/"]
    assert [note for note in source.notes if reason in note and name in note]


@pytest.mark.parametrize(
    "page",
    [
        article("Live", head='<meta http-equiv="refresh" content="300">'),
        article("Photos", head='<meta name="robots" content="max-image-preview:none">'),
        article("Short", 'No boats today.</p><p><a href="/b/">More</a>'),
        article("Links of the week", f"{STORM}</p>{LATEST * 3}<p>", DATED),
        article("Elsewhere", "</p>" + LATEST.replace('href="/', 'href="https://other.example/')),
        article("Odd date", head=meta("date", "the other day")),
        article("Half an emoji", head=json_ld({"@type": "Article", "description": "Cut \ud83d"})),
        article("A picture", '<img src="a.png">', DATED),
    ],
)
def test_unusual_articles_are_kept(tmp_path, page):
    assert only(tmp_path, page)["id"] == "/a/"


@pytest.mark.parametrize(
    ("declared", "urls"),
    [
        (
            {"a/index.html": "https://x.example/blog/a/", "fähre.html": None},
            {
                "/blog/a/": "https://x.example/blog/a/",
                "/blog/fähre.html": "https://x.example/blog/f%C3%A4hre.html",
            },
        ),
        ({"a.html": "https://x.example/a"}, {"/a": "https://x.example/a"}),
        ({"a/index.html": "https://x.example/a/index.html"}, {"/a/": "https://x.example/a/"}),
        (  # the last two name the front page, and another site
            {
                "index.html": "https://x.example/",
                "a.html": "https://x.example/a.html",
                "b.html": "https://x.example/",
                "c.html": "https://other.example/c.html",
            },
            {path: f"https://x.example{path}" for path in ("/", "/a.html", "/b.html", "/c.html")},
        ),
        (
            {"en/a/index.html": "https://x.example/a/", "de/a/index.html": "https://de.x.example/a/"},
            {"/en/a/": "https://x.example/a/", "/de/a/": "https://de.x.example/a/"},
        ),
        ({"a.html": "http://[broken"}, {"/a.html": "/a.html"}),
    ],
)
def test_ids_and_urls(tmp_path, declared, urls):
    pages = {name: article(name, head=canonical(url) if url else "") for name, url in declared.items()}
    assert {id: event["url"] for id, event in built(tmp_path, pages).items()} == urls


def test_the_sites_path_shows_in_its_links_to_its_own_files(tmp_path):
    page = article("Ferry", head='<link rel="stylesheet" href="/blog/css/a.css?v=2">')
    assert [*built(tmp_path, {"a/index.html": page, "css/a.css": ""})] == ["/blog/a/"]


def test_only_pages_that_name_each_other_are_translations(tmp_path):
    def naming(*urls):
        return article(
            str(urls), head="".join(f'<link rel="alternate" hreflang="x" href="{u}">' for u in urls)
        )

    pages = {
        "a.html": naming("/a.html", "de/a.html"),
        "de/a.html": naming("../a.html"),
        "b.html": naming("a.html"),
    }
    groups = {id: event.get("group") for id, event in built(tmp_path, pages).items()}
    assert groups == {"/a.html": "/a.html", "/de/a.html": "/a.html", "/b.html": None}


def test_an_unreadable_page_is_refused_under_its_id(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_BYTES", 2_000)
    pages = {"a.html": article("Fähre").encode("latin-1"), "b.html": article("B", STORM * 30)}
    events = built(tmp_path, pages | {"c.html": article("Fähre").encode("utf-8-sig")})
    assert "UTF-8" in events["/a.html"] and "limit" in events["/b.html"]
    assert events["/c.html"]["title"] == "Fähre"


@pytest.mark.parametrize(
    ("others", "is_built"),
    [
        ({"LICENSE.md": "Free"}, True),
        ({"a.md": "---\ntitle: A\n---"}, False),
        ({"a.md": "One", "b.md": "Two"}, False),
        ({"_config.yml": ""}, False),
        ({"config.yml": ""}, True),
        ({"a.md": "---\ntitle: A\n---", "index.html": "", "sitemap.xml": ""}, True),
    ],
)
def test_sources_are_told_from_a_built_site(tmp_path, others, is_built):
    assert isinstance(open_source(write(tmp_path, {"a.html": article("A")} | others)), BuiltSite) == is_built


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        ({"b/c.md": "---\ntitle: C\n---"}, "b/c.md has front matter"),
        ({"_config.yml": ""}, "it has _config.yml"),
        ({"b.md": "One", "c.md": "Two"}, "it has more Markdown files than HTML pages"),
    ],
)
def test_sources_say_why_their_html_is_left_out(tmp_path, others, cause):
    assert f"since {cause}: 1 (a.html)" in notes_of(write(tmp_path, {"a.html": article("A")} | others))


def test_a_single_page_is_refused_but_a_feed_of_that_name_is_read(tmp_path):
    with pytest.raises(UsageError, match="give its folder"):
        events_in(write(tmp_path, {"a.html": article("A")}))
    feed = '<rss version="2.0"><channel><item><guid>a</guid><title>A</title></item></channel></rss>'
    assert list(events_in(write(tmp_path, {"index.html": feed}))) == ["a"]


def test_drafts_in_html_are_not_taken_for_built_pages(tmp_path):
    files = {
        "_posts/2020-01-01-a.html": f"---\npublished: false\n---\n{article('A')}",
        "mail/export/posts.csv": "post_id,is_published,email_sent_at\n1.b,false,",
        "mail/export/posts/1.b.html": article("B"),
    }
    write(tmp_path, files)
    for folder, cause in {
        "_posts": "front matter",
        "mail": "Substack",
        "mail/export/posts": "Substack",
    }.items():
        assert not events_in(tmp_path / folder) and cause in notes_of(tmp_path / folder)


def build(site, folder, pages, at):
    site.now = at
    for name, page in pages.items():
        os.utime(write(folder, {name: page}), (at, at))
    return load(site, folder)


def test_another_build_keeps_dates_edits_and_takedowns_until_the_words_change(site, tmp_path):
    folder, pages = tmp_path / "public", {"a.html": article("A"), "b.html": article("B")}
    build(site.open(), folder, pages, NOW)
    date = site.service.item("/a.html").date
    site.now += 20
    site.send(unpublish("/b.html", NOW + 10), edit("/a.html", NOW + 10, type="review"))
    text = f"{STORM}</p><p>Last built on Friday"
    tagged = {name: article(name[0].upper(), text, meta("article:tag", "Sea")) for name in pages}
    assert build(site, folder, tagged, NOW + 100) == ["/a.html"]
    item = site.service.item("/a.html")
    assert (item.date, item.type, site.labels("/a.html")["Sea"][1]) == (date, "review", True)

    stored = [event.model_dump_json() for event in site.service.export_events()]
    site.close()
    site.folder = tmp_path / "restored"
    site.open().send(*stored)
    assert build(site, folder, tagged, NOW + 200) == ["/a.html"]
    assert build(site, folder, {"b.html": article("B", SONGS)}, NOW + 300) == ["/a.html", "/b.html"]


def test_a_second_import_works_on_changed_pages_alone(site, tmp_path, monkeypatch):
    pages = {f"{n}.html": article(f"Story {n}") for n in range(5)}
    build(site.open(), tmp_path / "public", pages, NOW)
    queued, add = [], site.live.jobs.add
    monkeypatch.setattr(site.live.jobs, "add", lambda *job: queued.append(job[0]) or add(*job))
    build(site, tmp_path / "public", pages | {"3.html": article("Story 3", SONGS)}, NOW + 100)
    assert queued == ["/3.html"]


def test_a_site_that_hugo_builds_in_two_languages(tmp_path):
    subprocess.run([program("hugo"), "new", "theme", "plain", "--source", tmp_path], check=True)
    theme = tmp_path / "themes/plain"
    head = '{{ partial "opengraph.html" . }}<title>{{ .Title }}</title>'
    head += "{{ range .AllTranslations }}"
    head += '<link rel="alternate" hreflang="{{ .Lang }}" href="{{ .Permalink }}">{{ end }}'
    post = "---\ntitle: {}\ndate: 2025-03-14\ntags: [Sea]\naliases: [/old/]\ndraft: {}\n---\n{}"
    files = {
        "hugo.toml": 'baseURL = "https://example.org/blog/"\n[languages.en]\n[languages.de]',
        "layouts/_partials/head.html": head,
        "content/posts/ferry.md": post.format("Ferry", "false", STORM),
        "content/posts/ferry.de.md": post.format("Fähre", "false", "Die Fähre bleibt im Hafen."),
        "content/posts/choir.md": post.format("Choir", "true", SONGS),
    }
    shutil.rmtree(theme / "content")
    subprocess.run([program("hugo"), "--quiet", "--minify", "--source", write(theme, files)], check=True)
    events = events_in(theme / "public")
    assert {id: (event["title"], event["language"], event["labels"]) for id, event in events.items()} == {
        "/blog/posts/ferry/": ("Ferry", "en", ["Sea"]),
        "/blog/de/posts/ferry/": ("Fähre", "de", ["Sea"]),
    }
    assert {event["group"] for event in events.values()} == {"/blog/de/posts/ferry/"}
