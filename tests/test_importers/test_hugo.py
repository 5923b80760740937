"""Hugo's sources, beside what Hugo builds from them."""

import re
import subprocess
from pathlib import Path

import pytest

from schemas.errors import UsageError
from streams.importers.static import hugo_command
from tests.servers.processes import program
from tests.support.markdown import notes_of, page
from tests.support.sources import events_in, load, write

RECIPES = (Path(__file__).parents[2] / "docs/recipes.md").read_text()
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


def mounts(*rules):
    return "".join(
        f'[[module.mounts]]\nsource = "{source}"\ntarget = "{target}"\nsites.matrix.languages = ["{code}"]\n'
        for source, target, code in rules
    )


TWO = "[languages.en]\nweight = 1\n{}\n[languages.nl]\nweight = 2\n{}\n"
# By name: the settings, and the English and the Dutch file of a post.
LAYOUTS = {
    "suffix": (TWO.format("", ""), "content/posts/{}.md", "content/posts/{}.nl.md"),
    "folders": (
        TWO.format('contentDir = "content/english"', 'contentDir = "content/dutch"'),
        "content/english/posts/{}.md",
        "content/dutch/posts/{}/index.md",
    ),
    "mounts": (
        TWO.format("", "") + mounts(("content/en", "content", "en"), ("vertaald", "content/posts", "nl")),
        "content/en/posts/{}.md",
        "vertaald/{}.md",
    ),
}


def two_languages(folder, layout):
    settings, *names = LAYOUTS[layout]
    posts = {name.format(n): page(title=f"<{n}>", tags="sea") for name in names for n in ("a", "b", "c")}
    return write(folder, posts | {"hugo.toml": f'baseURL = "https://example.org/blog/"\n{settings}'})


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_recipe_gives_full_lists_in_each_language(command, layout):
    template = re.findall(r"```go-html-template\n(.*?)```", RECIPES, re.DOTALL)[0]
    command.folder = two_languages(command.folder / "site", layout)
    write(command.folder, {"layouts/single.html": "PAGE" + template})
    for line in re.findall(r"```sh\n(seealso import --sync \. .*?)```", RECIPES, re.DOTALL)[0].splitlines():
        command.run(*line.split()[1:])
    hugo(command.folder)
    for language in ("", "/nl"):
        built = (command.folder / f"public{language}/posts/a/index.html").read_text()
        links = sorted(re.findall(r'href="(.*?)">(.*?)</a>', built))
        assert links == [(f"/blog{language}/posts/{n}/", f"&lt;{n}&gt;") for n in "bc"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_without_hugo_the_ids_stay_and_so_do_the_urls(site, tmp_path, monkeypatch, layout):
    folder = two_languages(tmp_path / "hugo", layout)
    before = {id: site.service.item(id) for id in load(site.open(), folder)}
    monkeypatch.setenv("PATH", "")
    assert len(before) == 6 and not any("url" in event for event in events_in(folder).values())
    assert {id: site.service.item(id) for id in load(site, folder)} == before
    assert notes_of(folder).count("`hugo` is not on the PATH: 6 (") == 1


@pytest.mark.parametrize("has_hugo", [True, False])
def test_what_hugo_does_not_publish_is_not_shown(site, tmp_path, monkeypatch, has_hugo):
    settings = f'timeZone = "Pacific/Auckland"\n{HUGO_LANGUAGES}disabled = true'
    folder = write(tmp_path / "hugo", HUGO_CONTENT | {"hugo.toml": settings})
    if not has_hugo:
        monkeypatch.setenv("PATH", "")
    posts = ["posts/Night Bus.md", "posts/bundle/index.md", "posts/moved.md", "posts/short.md"]
    assert load(site.open(), folder) == ["about.md", "old/idea.md", *posts]
    assert site.service.item("posts/short.md").date == "2020-02-04T11:00:00Z"


def test_disabling_a_language_unpublishes_its_folder(site, tmp_path):
    folder = two_languages(tmp_path / "hugo", "folders")
    assert len(load(site.open(), folder)) == 6
    write(folder, {"hugo.toml": (folder / "hugo.toml").read_text() + "disabled = true"})
    assert load(site, folder) == [f"english/posts/{name}.md" for name in "abc"]


def test_asking_leaves_the_site_as_it_is_and_runs_no_adapter(tmp_path):
    files = {
        "hugo.toml": "[build.buildStats]\nenable = true",
        "content/a.md": page(),
        "content/b.org": "#+title: B",
        "content/shop/_content.gotmpl": '{{ (resources.FromString "a" "b").Publish }}{{ errorf "it ran" }}',
    }
    before = set(write(tmp_path, files).rglob("*"))
    notes = notes_of(tmp_path)
    assert "1 (shop/_content.gotmpl)" in notes and "1 (b.org)" in notes
    assert set(tmp_path.rglob("*")) == before


def test_hugos_own_error_stops_the_import(tmp_path):
    write(tmp_path, {"hugo.toml": "[permalinks]\nposts = '/:nonsense/'", "content/posts/a.md": page()})
    with pytest.raises(UsageError, match=r"`hugo list` failed: .*nonsense"):
        events_in(tmp_path)


def test_a_missing_theme_costs_only_the_urls(tmp_path):
    write(tmp_path, {"hugo.toml": "theme = 'harbour'", "content/a.md": page()})
    assert events_in(tmp_path)["a.md"]["keep_fields"] == ["url"] and '"harbour" not found' in notes_of(
        tmp_path
    )


def test_a_hugo_that_hangs_is_stopped(tmp_path, monkeypatch):
    write(tmp_path, {"hugo.toml": "", "content/a.md": page(), "bin/hugo": "#!/bin/sh\nexec /bin/sleep 60"})
    (tmp_path / "bin/hugo").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(hugo_command, "TIME_LIMIT", 0.1)
    with pytest.raises(UsageError, match="no answer within"):
        events_in(tmp_path)


def test_without_hugo_a_sync_removes_only_pages_whose_file_is_gone(command):
    """Only Hugo finds `more`, since the environment names the settings that mount it."""
    files = {
        "hugo.toml": "",
        "config/live/module.toml": "mounts = [{source = 'content', target = 'content'}, "
        "{source = 'more', target = 'content/more'}]",
    }
    pages = dict.fromkeys(("content/a.md", "content/b.md", "more/c.md"), page())
    folder = write(command.folder / "site", files | pages)
    command.run("import", folder, env={"HUGO_ENVIRONMENT": "live"})
    (folder / "content/b.md").unlink()
    done = command.run("import", "--sync", "--force", folder, env={"PATH": ""})
    assert "1 unpublished; visible items: 2" in done.stdout


def test_a_cascade_holds_for_its_own_language_and_environment(tmp_path, monkeypatch):
    files = {
        "hugo.toml": TWO.format("", ""),
        "content/news/_index.md": page(cascade="{paywall: false}"),
        "content/news/_index.nl.md": page(cascade="{paywall: true}"),
        "content/tips/_index.md": page(cascade="{paywall: true, target: {environment: live}}"),
        "content/tips/_index.nl.md": page(cascade="{draft: true}"),
    }
    pages = ["news/a.md", "news/a.nl.md", "tips/a.md", "tips/a.nl.md"]
    monkeypatch.setenv("HUGO_ENVIRONMENT", "live")
    events = events_in(write(tmp_path, files | {f"content/{id}": page() for id in pages}))
    found = [events[id].get("contexts", events[id]["event"]) for id in pages]
    assert found == ["publish", ["members"], ["members"], "unpublish"]


def test_patterns_of_ignored_files_reach_hugo_whole(tmp_path):
    pages = dict.fromkeys(("content/a.md", "content/to do: b.md", "content/idea #1.md"), page())
    events = events_in(write(tmp_path, pages | {"hugo.toml": "ignoreFiles = ['to do: ', 'idea #']"}))
    assert [id for id, event in events.items() if event["event"] == "publish"] == ["a.md"]
