"""`summary`, `authors`, `extra` and `group`, from each kind of source."""

import json
import subprocess

import pytest

from schemas.parsing import parse_event
from streams.importers import summaries
from streams.importers.authors import display_names
from tests.servers.processes import program
from tests.support.sources import events_in, ghost_export, ghost_post, wordpress_export, wordpress_post, write

FIELDS = ("summary", "authors", "extra", "group")


def shown(folder, files):
    """By id, the fields that each item gets, and the names that are counted as ignored."""
    events = {
        id: parse_event(json.dumps(event).encode()) for id, event in events_in(write(folder, files)).items()
    }
    return {
        id: {name: value for name, value in event.changes().items() if name in FIELDS}
        | dict.fromkeys(event.model_extra or (), "ignored")
        for id, event in events.items()
    }


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (
            ["ann@example.org (Ann Lee)", '"Ann Lee" <ann@example.org>', "Ann Lee (ann@example.org)"],
            ["Ann Lee"],
        ),
        (["jö@bü.example", "mailto:ann@example.org", "root@localhost", "https://example.org/ann"], []),
        ([7, "7", "false", None, " ", {"username": "alee", "email": "ann@example.org", "slug": "alee"}], []),
        ([{"Name": "Lee, Ann"}, {"firstName": "Bo", "lastname": "Ek"}], ["Lee, Ann", "Bo Ek"]),
        (
            ["<a href='/ann'>Ann</a> &amp; Bo", "Desk (Oslo)", "@ann", "李"],
            ["Ann & Bo", "Desk (Oslo)", "@ann", "李"],
        ),
    ],
)
def test_an_author_is_a_display_name(given, names):
    assert display_names(given) == names


@pytest.mark.parametrize("read", [summaries.from_text, summaries.from_markdown])
def test_a_summary_loses_markup_and_keeps_text(read):
    for text in ("If x<y, use <details>", "1. Mai [sic] at https://example.org/a", "R&D"):
        assert read(text) == text
    assert (
        read('<p>No <b>boats</b></p>[gallery ids="1"]<script>x()</script> &amp; no bus')
        == "No boats & no bus"
    )


# Front matter

FERRY = {
    "summary": "No boats",
    "authors": ("Ann Lee", "Bo"),
    "extra": {"Minutes": 3, "on": [True, "no", "7"]},
}


@pytest.mark.parametrize(
    "text",
    [
        "---\nSummary: No **boats**\ndescription: x\nAuthors: Ann Lee, Bo\n"
        "Extra: {Minutes: 3, on: [true, no, '7']}\n---",
        "---\nexcerpt: >\n  No\n  [boats](/a)\nsummary: false\nauthors:\n"
        "author: [{name: Ann Lee}, Bo, c@example.org]\n"
        "group: menu\nparams:\n  extra:\n    Minutes: 3\n    on:\n    - true\n    - no\n    - '7'\n---",
        '+++\ndescription = "No boats"\nauthors = ["Ann Lee", "Bo"]\n'
        '[extra]\nMinutes = 3\non = [true, "no", "7"]\n+++',
        json.dumps(FERRY),
    ],
)
def test_front_matter(tmp_path, text):
    assert shown(tmp_path, {"a.md": f"{text}\nBody"}) == {"a.md": FERRY}


def test_no_summary_comes_from_a_body_or_from_behind_a_password(tmp_path):
    files = {
        "a.md": "---\ntitle: A\n---\nFirst\n<!--more-->\nRest",
        "b.md": "---\npassword: x\nsummary: B\n---\n",
    }
    assert shown(tmp_path, files) == {"a.md": {}, "b.md": {}}


ALIASES = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    "text",
    [
        "extra: words",
        f"extra: {{a: {'x' * 2048}}}",
        "extra: &a {b: *a}",
        f"a0: &a0 x\n{ALIASES}extra: {{a: *a60}}",
    ],
    ids=["text", "large", "circular", "multiplied"],
)
def test_a_wrong_extra_is_counted_and_the_page_stays(tmp_path, text):
    assert shown(tmp_path, {"a.md": f"---\n{text}\n---\n"}) == {"a.md": {"extra (wrong shape)": "ignored"}}


@pytest.mark.parametrize(
    "files",
    [
        {"_config.yml": "authors: {alee: {name: Ann Lee}}", "_data/authors.yml": "- not a table"},
        {"_config.yml": "", "_data/authors.yml": "ALee: {name: Ann Lee, email: ann@example.org}"},
        {"_config.yml": "", "_authors/ann.md": "---\nshort_name: alee\nname: Ann Lee\n---\n"},
        {"hugo.toml": "", "data/authors/alee.json": '{"name": "Ann Lee"}'},
        {"hugo.toml": "", "content/authors/alee/_index.md": "---\ntitle: Ann Lee\n---\n"},
    ],
)
def test_an_authors_key_becomes_the_name_that_the_site_shows(tmp_path, files):
    found = shown(tmp_path, files | {"content/a.md": "---\nauthor: [alee, Bo Ek]\n---\n"})
    assert list(found.values()) == [{"authors": ("Ann Lee", "Bo Ek")}]


@pytest.mark.parametrize("by_folder", [False, True])
def test_groups_are_the_translations_that_hugo_finds(tmp_path, by_folder):
    pages = [("en", "a/ferry", ""), ("fr", "a/ferry/index", ""), ("en", "b/ferry", ""), ("fr", "a/seul", "")]
    pages += [
        ("en", "storm", "wind"),
        ("fr", "orage", "wind"),
        ("en", "Tide Times", ""),
        ("fr", "tide-times", ""),
    ]
    folders = {code: f'contentDir = "content/{code}"' if by_folder else "" for code in ("en", "fr")}
    files = {
        "hugo.toml": "".join(f"[languages.{code}]\n{folder}\n" for code, folder in folders.items()),
        "layouts/_default/single.html": "{{ range .AllTranslations }}{{ .Title }}|{{ end }}",
    }
    for code, name, key in pages:
        id = f"{code}/{name}.md" if by_folder else f"{name}.{code}.md".replace(".en.", ".")
        files[f"content/{id}"] = f"---\ntitle: {id}\ntranslationKey: '{key}'\n---\n"
    groups = {id: fields["group"] for id, fields in shown(tmp_path, files).items()}
    subprocess.run([program("hugo"), "--quiet"], cwd=tmp_path, check=True)
    built = (page.read_text() for page in (tmp_path / "public").rglob("*.html"))
    assert {frozenset(text.split("|")[:-1]) for text in built if text.endswith("|")} == {
        frozenset(id for id in groups if groups[id] == group) for group in groups.values()
    }


# WordPress and Ghost


def meta(key, value):
    return (
        f"<wp:postmeta><wp:meta_key>{key}</wp:meta_key><wp:meta_value>{value}</wp:meta_value></wp:postmeta>"
    )


def post_by(login, id, more="", excerpt=""):
    creator = f'<dc:creator xmlns:dc="http://purl.org/dc/elements/1.1/">{login}</dc:creator>'
    post = wordpress_post(id, body="The body.", more=creator + more)
    return post.replace("<excerpt:encoded/>", f"<excerpt:encoded><![CDATA[{excerpt}]]></excerpt:encoded>")


WORDPRESS = wordpress_export(
    *(
        f"<wp:author><wp:author_login>{login}</wp:author_login>"
        f"<wp:author_display_name><![CDATA[{name}]]></wp:author_display_name></wp:author>"
        for login, name in {"alee": "Ann &amp; Bo", "cy": "cy@example.org"}.items()
    ),
    post_by(
        "alee", 1, '<category domain="post_translations" nicename="pll_5f">x</category>', "<em>No</em> boats"
    ),
    post_by("cy", 2, meta("_wpml_import_translation_group", 12) + meta("_wpml_import_language_code", "fr")),
    post_by("unlisted", 3, meta("extra", '{"a": 1}')),
    post_by("alee", 4, "<wp:post_password>x</wp:post_password>", "Secret"),
    post_by("alee", 5, '<category domain="author" nicename="cap-dee">dee</category>'),
    wordpress_post(
        6, type="guest-author", more=meta("cap-user_login", "dee") + meta("cap-display_name", "Dee Ek")
    ),
)


def test_wordpress(tmp_path):
    assert shown(tmp_path, {"a.xml": WORDPRESS}) == {
        "1": {"summary": "No boats", "authors": ("Ann & Bo",), "group": "pll_5f"},
        "2": {"group": "wpml:12"},
        "3": {},
        "4": {},
        "5": {"authors": ("Dee Ek",)},
    }
    assert events_in(tmp_path / "a.xml")["2"]["language"] == "fr"


GHOST = ghost_export(
    ghost_post("a", custom_excerpt="No boats", author_id="1"),
    ghost_post("b", custom_excerpt=None, excerpt="Island news", author_id=1),
    users=[{"id": "1", "name": "Ann", "email": "ann@example.org"}, {"id": "2", "name": "Bo"}],
    posts_authors=[{"post_id": "a", "author_id": id, "sort_order": 2 - int(id)} for id in "12"],
    settings=[{"key": "is_private", "value": "false"}],
)


def test_ghost(tmp_path):
    assert shown(tmp_path, {"a.json": GHOST}) == {
        "a": {"summary": "No boats", "authors": ("Bo", "Ann")},
        "b": {"authors": ("Ann",)},
    }
    assert "summary" not in shown(tmp_path, {"a.json": GHOST.replace('"false"', '"true"')})["a"]


# Feeds

BODY = "<content:encoded>The ferry stays in the harbour today.</content:encoded>"


@pytest.mark.parametrize(
    ("item", "fields"),
    [
        (f"<description>&lt;b>No&lt;/b> boats</description>{BODY}", {"summary": "No boats"}),
        (f"<description>The ferry stays in…</description>{BODY}", {}),
        (BODY, {}),
        ("<description>The whole post.</description>", {}),
        (
            "<description>The whole post.</description>"
            '<m:description xmlns:m="http://search.yahoo.com/mrss/">A caption</m:description>',
            {},
        ),
        ("<author>ann@example.online</author>", {}),
        ("<author>ann@example.online (Ann Lee)</author>", {"authors": ("Ann Lee",)}),
        (
            "<author>a@example.online</author><dc:creator>Ann</dc:creator><dc:creator>Bo</dc:creator>",
            {"authors": ("Ann", "Bo")},
        ),
    ],
)
def test_rss(tmp_path, item, fields):
    feed = f"""<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"
        xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><item><guid>a</guid>{item}</item></channel></rss>"""
    assert shown(tmp_path, {"a.xml": feed}) == {"a": fields}


ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><author><name>Desk</name></author>
    <entry><id>a</id><summary>If x&lt;y</summary>
    <author><name>Ann</name><email>ann@example.org</email></author></entry>
    <entry><id>b</id><content>The body.</content></entry>
    <entry><id>c</id>
    <summary>There is no excerpt because this is a protected post.</summary></entry></feed>"""
JSON_FEED = {
    "version": "https://jsonfeed.org/version/1.1",
    "authors": [{"name": "Desk"}],
    "items": [
        {"id": "a", "summary": "If x<y", "author": {"name": "Ann", "url": "mailto:ann@example.org"}},
        {"id": "b", "content_text": "The body."},
        {"id": "c", "authors": 7},
    ],
}


@pytest.mark.parametrize("files", [{"a.xml": ATOM}, {"a.json": json.dumps(JSON_FEED)}])
def test_an_entry_without_authors_has_those_of_its_feed(tmp_path, files):
    assert shown(tmp_path, files) == {
        "a": {"summary": "If x<y", "authors": ("Ann",)},
        "b": {"authors": ("Desk",)},
        "c": {},
    }


# Tables

TABLE = """ID,Title,SUMMARY,Excerpt,Authors,Author,Extra,Group
a,A,<p>No boats</p>,x,"[""Lee, Ann"", ""Bo""]",x,"{""Minutes"": 3}",7.0
b,B,,No bus,,"Lee, Ann|bo@example.org",{minutes,1.23E+15
"""


def test_a_table(tmp_path):
    assert shown(tmp_path, {"a.csv": TABLE}) == {
        "a": {"summary": "No boats", "authors": ("Lee, Ann", "Bo"), "extra": {"Minutes": 3}, "group": "7"},
        "b": {"summary": "No bus", "authors": ("Lee, Ann",)}
        | {"extra (wrong shape)": "ignored", "group (wrong shape)": "ignored"},
    }


def test_a_sync_and_an_export_keep_all_four(command):
    def exported(*options):
        text = command.run("export", "--events", *options).stdout
        return text, {
            event["id"]: [event.get(name) for name in FIELDS] for event in map(json.loads, text.splitlines())
        }

    table = write(command.folder, {"a.csv": TABLE})
    command.run("import", "--sync", table)
    write(command.folder, {"a.csv": TABLE.replace("No bus", "")})
    command.run("import", "--sync", table)
    text, fields = exported()
    assert fields == {
        "a": ["No boats", ["Lee, Ann", "Bo"], {"Minutes": 3}, "7"],
        "b": [None, ["Lee, Ann"], None, None],
    }
    command.run("import", write(command.folder, {"events.jsonl": text}), "--data", "copy")
    assert exported("--data", "copy")[1] == fields
