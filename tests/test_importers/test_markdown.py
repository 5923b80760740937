import json

import pytest
import yaml

from schemas.markup import plain_text
from streams.importers.files import open_source
from streams.service.operations import ImportPart
from tests.support.markdown import notes_of, page
from tests.support.sources import events_in, load, write


def shown(path):
    return {id: event.get("url") for id, event in events_in(path).items() if event["event"] == "publish"}


@pytest.mark.parametrize(
    "text",
    [
        "---\ntitle: No\ndate: 2025-03-01\ntags: [1.10, no]\n---\nBody",
        "\ufeff\r\n--- \r\nTitle: No\r\ndate: 1 March 2025\r\ntags:\r\n  - 1.10\r\n  - no\r\n---\r\nBody",
        "---\ntitle: 'No'\ndate: 2025/3/1\ntags: 1.10, no\ndraft: false\nimage:\n---\nBody",
        '+++\ntitle = "No"\ndate = 2025-03-01\ntags = ["1.10", "no"]\n+++\nBody',
        '{\n"title": "No", "date": "2025-03-01", "tags": ["1.10", "no"]\n}\nBody',
    ],
)
def test_front_matter_as_people_type_it(site, tmp_path, text):
    assert load(site.open(), write(tmp_path, {"blog/a.md": text})) == ["a.md"]
    item = site.service.item("a.md")
    assert (item.title, item.date[:10], item.text) == ("No", "2025-03-01", "Body")
    assert [label.label for label in item.labels if label.active] == ["1.10", "no"]


def test_only_prose_becomes_text(tmp_path):
    body = (
        '{{< figure src="x.png" >}} **Bold** [link](/path) {% include ad.html %}<b>tag</b>\n'
        "{% comment %}x{% endcomment %}{{ site.name }} https://example.org/bare\n{: .note}"
    )
    (event,) = events_in(write(tmp_path, {"a.md": page(body, layout="wide")})).values()
    assert plain_text(event["html"]) == "Bold link tag"


@pytest.mark.parametrize(
    "flag",
    [
        "draft: Yes",
        "published: false",
        "isPrivate: true",
        "status: [draft]",
        "password: abc",
        "status: draft",
        "visibility: secret",
    ],
)
def test_what_is_not_public_is_unpublished(tmp_path, flag):
    assert events_in(write(tmp_path, {"a.md": f"---\n{flag}\n---\nSecret"})) == {
        "a.md": {"event": "unpublish", "id": "a.md"}
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("---\ndraft: maybe\n---", "draft: must be true or false"),
        ("---\ndraft: true\nBody", "no closing ---"),
        ("---\ntitle: A: B\n---", "not YAML: mapping values are not allowed here at line 2"),
        ("<!-- note -->\n---\ndraft: true\n---", "must start the file"),
        ("---\nstatus: scheduled\n---", "has no date"),
        ("---\ndraft: !!bool y\n---", "not YAML"),
        ("---\ndraft:true\n---", "lines of `name: value`"),
        ("Fähre".encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_page_that_cannot_be_read_is_named_and_stops_no_other(tmp_path, text, cause):
    events = events_in(write(tmp_path, {"bad.md": text, "good.md": "# Good"}))
    assert cause in events["bad.md"] and events["good.md"]["title"] == "Good"


def test_the_data_file_is_also_yaml_and_has_no_script_for_a_url(command):
    title = "A \x85\u2028 😀"
    command.load(
        {"event": "publish", "id": "a"},
        {"event": "publish", "id": "b", "title": title, "url": "java\tscript:x"},
    )
    command.run("export", "--to", "_data/seealso.json")
    text = (command.folder / "_data/seealso.json").read_text()
    (link,) = json.loads(text)["a"]
    assert (link["title"], link["url"]) == (title, None) and yaml.safe_load(text) == json.loads(text)


JEKYLL = {
    "_config.yml": "baseurl: /blog\nexclude: [notes/]\ncollections: {recipes: {output: true}, staff: {}}\n"
    "defaults: [{scope: {path: _posts/held}, values: {published: false}}]",
    "_posts/2020-02-03-night-bus.md": page(categories="Travel tips", tags="bus night"),
    "_posts/2020-02-04-ferry.markdown": page(date="2020-02-09 10:00:00 +0100", permalink="/boats/"),
    "_posts/held/2020-02-05-held.md": page(),
    "_posts/undated.md": page(),
    "_drafts/idea.md": page(),
    "_recipes/soup.md": page(),
    "_staff/editor.md": page(),
    "_site/about.md": page(),
    "notes/plans.md": page(),
    "about.md": page(),
    "README.md": "No front matter",
}


def test_jekylls_pages_and_urls(tmp_path):
    assert shown(write(tmp_path, JEKYLL)) == {
        "_posts/2020-02-03-night-bus.md": "/blog/travel/tips/2020/02/03/night-bus.html",
        "_posts/2020-02-04-ferry.markdown": "/blog/boats/",
        "_recipes/soup.md": "/blog/recipes/soup.html",
        "about.md": "/blog/about.html",
    }
    post = events_in(tmp_path / "_posts")["_posts/2020-02-03-night-bus.md"]
    assert (post["labels"], post["published_at"]) == (["bus", "night"], "2020-02-03")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"_config.yml": "plugins: [jekyll-feed, jekyll-polyglot]"}, "(jekyll-polyglot)"),
        ({"_config.yml": "", "_plugins/move.rb": ""}, "(move.rb)"),
        ({"Gemfile": "gem 'rake'\ngroup :jekyll_plugins do\n  gem 'jekyll-slugs'\nend"}, "(jekyll-slugs)"),
        ({"_config.yml": "permalink: /:week/:title"}, "only Jekyll can fill in"),
        (
            {"_config.yml": "timezone: America/Lima"},
            "only Jekyll can fill in",
        ),  # the 2nd, or the 3rd in quotes
    ],
)
def test_jekyll_gets_no_url_that_may_be_wrong(tmp_path, files, cause):
    write(tmp_path, files | {"_posts/2020-02-03-tide.md": page(date="2020-02-03 01:00:00")})
    assert shown(tmp_path) == {"_posts/2020-02-03-tide.md": None} and cause in notes_of(tmp_path)


def test_jekylls_source_folder_and_time_zone(tmp_path):
    files = {
        "_config.yml": "source: source\ntimezone: Asia/Tokyo\npermalink: /:categories/:day/:title.html",
        "source/_posts/2020-2-3-tide.md": page(categories="sea, sky"),
        "source/_posts/2020-02-03-late.md": page(date="2020-02-03 20:00:00 +0000"),
        "source/about.md": page(),
    }
    assert shown(write(tmp_path, files)) == {
        "_posts/2020-2-3-tide.md": "/sea,/sky/03/tide.html",
        "_posts/2020-02-03-late.md": "/04/late.html",
        "about.md": "/about",
    }
    assert events_in(tmp_path / "source")["_posts/2020-2-3-tide.md"]["published_at"].endswith("00+09:00")


def test_hexo_is_not_jekyll(tmp_path):
    files = {
        "_config.yml": "language: [nl, en]\ntimezone: Europe/Amsterdam\nskip_render: raw/**",
        "package.json": '{"hexo": {"version": "7.3.0"}}',
        "scaffolds/post.md": page(),
        "source/_posts/tide.md": "title: Tide\ndate: 2020-07-01 10:00:00\ntags:\n- sea\n---\nHigh water.",
        "source/_posts/2020-02-03-held.md": "published: false\n---\nSecret",
        "source/_drafts/idea.md": page(),
        "source/raw/a.md": page(),
    }
    assert shown(write(tmp_path, files)) == shown(tmp_path / "source") == {"_posts/tide.md": None}
    post = events_in(tmp_path / "source/_posts")["_posts/tide.md"]
    assert (post["title"], post["labels"], post["language"]) == ("Tide", ["sea"], "nl")
    assert post["published_at"] == "2020-07-01T10:00:00+02:00"


def test_other_folders_get_only_the_urls_that_are_given(site, tmp_path):
    files = {
        "01-sea/tide.md": page(slug="tides"),
        "map.md": page(permalink="/chart/"),
        "built.md": page(permalink='"/{{ title }}/"'),
        "data.md": page(permalink="false"),
    }
    folder = write(tmp_path / "docs", files)
    assert shown(folder) == {"01-sea/tide.md": None, "map.md": "/chart/", "built.md": None}
    assert "2 (01-sea/tide.md, built.md). Urls from earlier imports stay." in notes_of(folder)
    site.open().service.import_part(ImportPart(list(open_source(folder, path_urls=True)), more=False))
    load(site, folder)
    assert site.service.item("01-sea/tide.md").url == "/01-sea/tides/"


def test_what_is_left_out_is_counted_with_its_reason(tmp_path):
    notes = notes_of(write(tmp_path, JEKYLL | {"_posts/2020-02-06-old.html": page()}))
    for words in (
        "no date in their name: 1 (_posts/undated.md)",
        "no front matter: 1 (README.md)",
        "not built: 1 (_staff/)",
        "in _config.yml: 1 (notes/plans.md)",
        "has them): 1 (_posts/2020-02-06-old.html)",
        "drafts or private: 1 (_posts/held/2020-02-05-held.md)",
    ):
        assert words in notes


@pytest.mark.parametrize("field", ["pubDatetime", "pubDate", "published_at", "publish-date"])
def test_a_later_release_wins_over_the_date(site, tmp_path, field):
    files = {"a.md": page(date="2020-01-01", **{field: "2999-01-01T08:00:00Z"}), "b.md": page()}
    assert load(site.open(), write(tmp_path / "blog", files)) == ["b.md"]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("~~~sh\n# as root\n~~~\n\nTide *tables*\n===", "Tide tables"),
        ("<!--\n# Old name\n-->\n# `tide` & [wind](/wind) #", "tide & wind"),
        ("    # indented\n\n## Second level", "a"),
    ],
)
def test_the_title_is_a_real_heading(tmp_path, text, title):
    assert events_in(write(tmp_path, {"a.md": text}))["a.md"]["title"] == title


MDX = """import {
  Chart,
} from "../chart";
export function Box({ children }) {
  const pad = 4;

  return <div>{children}</div>;
}

{/* check the
  figures :-} */}

<Chart rows={[{ a: 1 }]} onClick={() => go(2 > 1)} label="x > y">
    High [water](/tides) at {props.hour} noon, `{shown}` and <b style={{ top: 0 }}>bold</b>.
</Chart>

:::note
import duties rise.
:::

```js
import shown from "here";
```
"""


@pytest.mark.parametrize("name", ["a.mdx", "a.md"])
def test_mdx_keeps_its_prose_alone(tmp_path, name):
    html = events_in(write(tmp_path, {name: MDX}))[name]["html"]
    words = 'High water at noon, {shown} and bold. import duties rise. import shown from "here";'
    assert plain_text(html) == words and 'href="/tides"' in html


def test_braces_in_plain_markdown_are_text(tmp_path):
    text = "export growth slowed in the set {fish, salt}."
    assert plain_text(events_in(write(tmp_path, {"a.md": text}))["a.md"]["html"]) == text
