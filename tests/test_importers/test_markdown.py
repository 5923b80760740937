import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from schemas.markup import plain_text
from tests.servers.processes import program
from tests.support.sources import events_in, load, write

RECIPES = (Path(__file__).parents[2] / "docs/recipes.md").read_text()


def page(body="The island ferry.", **fields):
    return "---\n" + "".join(f"{name}: {value}\n" for name, value in fields.items()) + f"---\n{body}\n"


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


HUGO_CONTENT = {
    "content/_index.md": page(),
    "content/about.md": page(title="About"),
    "content/posts/Night Bus.md": page(title="'<b>Bus</b> & ferry'", date="2020-02-03"),
    "content/posts/moved.md": page(title="Moved", date="2020-02-04", url="/elsewhere"),
    "content/posts/short.md": page(title="Short", date="2020-02-05", slug="brief"),
    "content/posts/short.fr.md": page(title="Bref", date="2020-02-05"),
    "content/posts/bundle/index.md": page(title="Bundle", date="2020-02-06"),
    "content/posts/bundle/notes.md": page(title="A resource"),
    "content/posts/draft.md": page(draft="true"),
    "content/posts/later.md": page(date="2020-01-01", publishDate="2999-01-01"),
    "content/posts/over.md": page(expiryDate="2020-01-01"),
    "content/posts/unbuilt.md": page(build="{render: never, list: never}"),
    "content/wip/_index.md": page(cascade="{draft: true}"),
    "content/wip/idea.md": page(),
    "content/old/_index.md": page(draft="true"),
    "content/old/idea.md": page(),
    "content/secret/plan.md": page(),
    "content/misc/_index.md": page(
        cascade="[{draft: true, target: {kind: section}}, {draft: true, target: {path: /misc/a}}]"
    ),
    "content/misc/a/index.md": page(),
    "archetypes/default.md": page(),
}
HUGO_LANGUAGES = "ignoreFiles = ['secret/']\n[languages.en]\nweight = 1\n[languages.fr]\nweight = 2\n"


def hugo(folder):
    subprocess.run([program("hugo"), "--quiet", "--source", folder], check=True)
    return [path.read_text() for path in (folder / "public").rglob("*.html") if "PAGE" in path.read_text()]


@pytest.mark.parametrize(
    "config",
    [
        "",
        'baseURL = "https://example.org/blog/"\n[permalinks]\nposts = "/:year/:slugorcontentbasename/"\n',
        "uglyURLs = true\n",
    ],
)
def test_the_pages_and_their_urls_are_those_that_hugo_builds(site, tmp_path, config):
    layout = {"layouts/_default/single.html": "PAGE|{{ .File.Path }}|{{ .RelPermalink }}"}
    folder = write(
        tmp_path / "hugo",
        HUGO_CONTENT | layout | {"hugo.toml": HUGO_LANGUAGES.replace("\n", f"\n{config}", 1)},
    )
    built = dict(text.split("|")[1:] for text in hugo(folder))
    assert len(built) == 7
    assert {id: site.service.item(id).url for id in load(site.open(), folder)} == built
    assert site.service.item("posts/short.fr.md").language == "fr"
    assert events_in(folder / "content/posts").items() <= events_in(folder / "content").items()


def test_the_recipe_for_hugo(command):
    template = re.findall(r"```go-html-template\n(.*?)```", RECIPES, re.DOTALL)[0]
    layout = {"layouts/_default/single.html": "PAGE" + template, "hugo.toml": HUGO_LANGUAGES}
    command.folder = write(command.folder / "site", HUGO_CONTENT | layout)
    for line in re.findall(r"```sh\n(.*?)```", RECIPES, re.DOTALL)[0].splitlines():
        command.run(*line.split()[1:])
    hugo(command.folder)
    about = (command.folder / "public/about/index.html").read_text()
    assert about.count("<li>") == 5 and '"/posts/night-bus/">&lt;b&gt;Bus&lt;/b&gt; &amp; ferry' in about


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
