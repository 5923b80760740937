"""An entry's image is found from any page."""

import json
import subprocess
from itertools import permutations

import pytest

from schemas.settings import StrapiType
from streams.importers.cms.strapi import Hook, hook_events
from tests.servers.processes import program
from tests.support.events import EARLIER, edit, publish
from tests.support.sources import events_in, write


def test_an_image_is_resolved_against_the_items_url(site):
    cases = [
        ("/posts/a/", "cover.png", "/posts/a/cover.png"),
        ("https://example.org/a/b.html", "../c.png", "https://example.org/c.png"),
        ("https://example.org/a/", "/c.png", "https://example.org/c.png"),
        ("/a/", "//cdn.example.org/c.png", "//cdn.example.org/c.png"),
        ("https://example.org/a/", "https://cdn.example.org/c.png?", "https://cdn.example.org/c.png?"),
        ("/a/", "//[broken", "//[broken"),
        (None, "c.png", "c.png"),
    ]
    site.open().send(*(publish(f"i{n}", url=url, image=image) for n, (url, image, _) in enumerate(cases)))
    assert [site.service.item(f"i{n}").image for n in range(len(cases))] == [case[2] for case in cases]


def test_it_follows_the_url_in_any_order_of_events(site):
    site.open()
    for number, order in enumerate(permutations(range(3))):
        id = f"a{number}"
        events = (
            publish(id, url="/old/"),
            edit(id, EARLIER + 1, image="c.png"),
            edit(id, EARLIER + 2, url="/new/"),
        )
        for place in order:
            site.send(events[place])
        assert site.service.item(id).image == "/new/c.png"


@pytest.mark.parametrize("more", ["", "uglyURLs = true"])
def test_hugo_publishes_each_image_where_we_say(tmp_path, more):
    pages = {
        "posts/a/index.md": "image: my cover.png\nslug: ferry",
        "posts/a/index.fr.md": "image: my cover.png\nslug: bac",
        "posts/b.md": "image: images/b.png",
        "posts/c.md": "image: /images/b.png",
    }
    files = {f"content/{name}": f"---\n{fields}\n---\nText" for name, fields in pages.items()}
    files |= {"content/posts/a/my cover.png": "x", "static/images/b.png": "x", "layouts/single.html": "x"}
    languages = "[languages.en]\nweight = 1\n[languages.fr]\nweight = 2"
    write(tmp_path, files | {"hugo.toml": f'baseURL = "https://example.org/blog/"\n{more}\n{languages}'})
    subprocess.run([program("hugo"), "--quiet", "--destination", "public/blog"], cwd=tmp_path, check=True)
    images = [events_in(tmp_path)[name]["image"].replace("%20", " ") for name in pages]
    assert [image for image in images if not (tmp_path / f"public{image}").is_file()] == []


def test_a_file_of_a_jekyll_site_is_below_its_base(tmp_path):
    post = "---\nimage: assets/a.png\n---\nText"
    write(tmp_path, {"_config.yml": "baseurl: /blog", "assets/a.png": "x", "_posts/2025-03-01-a.md": post})
    assert [event["image"] for event in events_in(tmp_path).values()] == ["/blog/assets/a.png"]


@pytest.mark.parametrize(
    ("given", "image"),
    [("/uploads/a.png", "https://example.org/cms/uploads/a.png"), ("https://cdn.example.org/a.png",) * 2],
)
def test_strapis_uploads_are_at_its_own_address(given, image):
    hook = Hook(
        "entry.publish", "article", {"documentId": "a", "publishedAt": "2025-03-01", "cover": {"url": given}}
    )
    [envelope] = hook_events(hook, StrapiType(cms_url="https://example.org/cms/"), lambda _: None)
    assert json.loads(envelope.raw)["image"] == image
