"""The urls of a Ghost export follow the settings."""

import json

import pytest
from pydantic import ValidationError

from schemas.settings import Settings
from streams.importers.files import apply_settings, open_source
from tests.support.sources import ghost_export, ghost_post, write

EXPORT = ghost_export(
    ghost_post("eve", published_at="2019-12-31 20:00:00", feature_image="__GHOST_URL__/a.png"),
    ghost_post("bare", published_at=None),
    ghost_post("about", type="page"),
    tags=[{"id": slug, "name": name, "slug": slug} for slug, name in [("a", "A"), ("z", "Z"), ("h", "#x")]],
    posts_tags=[
        {"post_id": post, "tag_id": tag, "sort_order": place}
        for post, tag, place in [("eve", "a", 10), ("eve", "z", 2), ("bare", "h", 0), ("bare", "a", 1)]
    ],
    users=[{"id": "1", "name": "Mia Roth", "slug": "mia"}],
    posts_authors=[{"post_id": "eve", "author_id": "1"}],
    settings=[{"key": "timezone", "value": "Asia/Tokyo"}],
)


def events(folder, **ghost):
    source = open_source(write(folder, {"ghost.json": EXPORT}))
    apply_settings([source], Settings.model_validate({"ghost": ghost}))
    return [json.loads(envelope.raw) for envelope in source]


@pytest.mark.parametrize(
    ("permalink", "urls"),
    [
        ("/{year}/{month}/{day}/{slug}/", ["/2019/12/31/eve/", None]),
        ("/{primary_tag}/{primary_author}/{id}/", ["/z/mia/eve/", "/all/all/bare/"]),
        ("", [None, None]),
    ],
)
def test_posts_follow_the_permalink_and_pages_do_not(tmp_path, permalink, urls):
    found = events(tmp_path, permalink=permalink)
    assert [event.get("url") for event in found] == [*urls, "/about/"]
    assert ["url" in event.get("keep_fields", ()) for event in found[:2]] == [not url for url in urls]


def test_the_address_of_a_site_in_a_folder(tmp_path):
    post, _, page = events(tmp_path, url="https://town.example/news/")
    assert [post["url"], post["image"], page["url"]] == [
        f"https://town.example/news/{path}" for path in ("eve/", "a.png", "about/")
    ]


@pytest.mark.parametrize("permalink", ["{slug}/", "/:slug/", "/{title}/{slug}/", "/{year}/", "/{slug}/{"])
def test_a_wrong_permalink_is_refused(permalink):
    with pytest.raises(ValidationError, match="is not a permalink"):
        Settings.model_validate({"ghost": {"permalink": permalink}})


def test_the_command_follows_the_settings(command):
    command.configure('[ghost]\npermalink = "/blog/{slug}/"')
    command.run("import", write(command.folder, {"ghost.json": EXPORT}))
    assert '"/blog/eve/"' in command.run("export", "--events").stdout
