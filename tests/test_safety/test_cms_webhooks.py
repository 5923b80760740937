"""A webhook changes only what it speaks of, and shows nothing that its site hides."""

import hmac
import json
from datetime import UTC, datetime
from itertools import count

import pytest

from tests.support.command import Command

SECRET = "a secret"
seconds = count(1_700_000_000)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    command = Command(tmp_path_factory.mktemp("webhooks"))
    command.configure(
        '[strapi.article]\nurl = "/{category.slug}/{slug}"\n[contexts.default]\n[contexts.members]'
    )
    server = command.serve()
    server.environment |= {"SEEALSO_GHOST_SECRET": SECRET, "SEEALSO_STRAPI_SECRET": SECRET}
    with server:
        yield command, server


def item(server, id):
    server.idle()
    reply = server.client.get("/item", params={"id": id})
    return reply.json() if reply.is_success else None


# Strapi

BODY = "The ferry stays in the harbour until the wind has dropped."
RELATED = {
    "tags": [{"name": "Boats"}],
    "category": {"name": "News", "slug": "news"},
    "series": {"title": "Winter"},
    "cover": {"url": "/ferry.png"},
    "blocks": [{"__component": "shared.rich-text", "body": BODY}],
}


def strapi(server, event, id, **fields):
    entry = {"id": id, "title": "Storm", "slug": "storm", "publishedAt": "2020-01-01T00:00:00Z", **fields}
    sent = datetime.fromtimestamp(next(seconds), UTC).isoformat()
    hook = {"event": f"entry.{event}", "createdAt": sent, "model": "article", "entry": entry}
    reply = server.stranger.post("/webhooks/strapi", json=hook, headers={"Authorization": f"Bearer {SECRET}"})
    assert reply.status_code == 202
    return item(server, fields.get("documentId", f"article:{id}"))


def related(item):
    labels = [label["label"] for label in item["labels"] if "author" in label["sources"]]
    return [labels, *(item[name] for name in ("categories", "collections", "image", "url", "text"))]


def test_an_update_without_a_date_unpublishes_in_strapi_4_only(site):
    _, server = site
    assert strapi(server, "publish", 1) and strapi(server, "publish", 2, documentId="five")
    assert not strapi(server, "update", 1, publishedAt=None)
    assert strapi(server, "update", 2, documentId="five", publishedAt=None, title="Draft")["title"] == "Storm"
    assert strapi(server, "update", 1)


@pytest.mark.parametrize(
    ("id", "sent"),
    {
        11: {},
        12: {name: {"count": 1} for name in RELATED},
        13: {"tags": [{"id": 4}], "category": {"id": 5}, "cover": {"id": 6}},
    }.items(),
)
@pytest.mark.parametrize("summary", [{}, {"description": "No boats."}])
def test_what_strapi_does_not_populate_is_kept(site, id, sent, summary):
    _, server = site
    before = related(strapi(server, "publish", id, **RELATED, **summary))
    assert before[:5] == [["Boats"], ["News"], ["Winter"], "/ferry.png", "/news/storm"] and BODY in before[5]
    after = strapi(server, "update", id, title="Edited", **sent, **summary)
    assert (after["title"], related(after)) == ("Edited", before)


@pytest.mark.parametrize("empty", [None, [], {"count": 0}])
def test_an_empty_relation_clears_its_field_and_no_other(site, empty):
    _, server = site
    strapi(server, "publish", 21, **RELATED)
    after = related(strapi(server, "update", 21, tags=empty, category=empty))
    assert after == [[], [], ["Winter"], "/ferry.png", None, BODY]
    assert not any(related(strapi(server, "update", 21, **dict.fromkeys(RELATED, empty))))


def test_a_description_that_is_the_whole_text_can_be_edited(site):
    _, server = site
    strapi(server, "publish", 31, description="No boats today.", tags=RELATED["tags"])
    assert related(strapi(server, "update", 31, description="Boats again.")) == [
        ["Boats"], [], [], None, None, "Boats again.",
    ]  # fmt: skip


def shown(item):
    return [item.get(name) for name in ("summary", "authors", "extra", "group")]


@pytest.mark.parametrize(
    "left_out", [{}, {"Author": {"count": 1}}, {"Author": {"id": 4}, "localizations": {"count": 1}}]
)
def test_strapi_keeps_the_shown_fields_that_an_update_leaves_out(site, left_out):
    _, server = site
    fields = {
        "description": "No *boats*.",
        "Author": {"name": "Ann"},
        "Extra": {"n": 1},
        "localizations": [{"id": 40}],
    }
    before = shown(strapi(server, "publish", 41, locale="fr", content=BODY, **fields))
    assert before == ["No boats.", ["Ann"], {"n": 1}, "article:40"]
    assert shown(strapi(server, "update", 41, locale="fr", **left_out)) == before
    emptied = dict.fromkeys(fields) | {"localizations": []}
    assert shown(strapi(server, "update", 41, locale="fr", **emptied)) == [None, [], None, "article:41"]


def test_strapi_shows_no_account_and_no_body(site):
    _, server = site
    strapi(server, "publish", 42, author="Ann", summary="No boats.")
    account = {"id": 1, "username": "alee", "email": "ann@example.org"}
    fields = {"author": account, "createdBy": {"firstname": "Bo"}, "description": BODY, "group": "sport"}
    assert shown(strapi(server, "update", 42, **fields)) == [None, [], None, None]


def test_the_locales_of_a_strapi_document_are_one_group(site):
    _, server = site
    for locale in ("en", "fr"):
        strapi(server, "publish", 43, documentId="storm", locale=locale)
        assert item(server, f"storm:{locale}")["group"] == "storm"


# Ghost


def post(id, **fields):
    return {"id": id, "title": id, "slug": id, "status": "published", "visibility": "public", **fields}


def export(command, *posts, source="ghost", **settings):
    tables = {"posts": posts, "settings": [{"key": key, "value": value} for key, value in settings.items()]}
    document = {"db": [{"meta": {"exported_on": next(seconds) * 1000}, "data": tables}]}
    (command.folder / "ghost.json").write_text(json.dumps(document))
    command.run("import", "ghost.json", "--sync", "--force", "--source", source)


def ghost(server, id, **fields):
    """The post's language and contexts afterwards."""
    body = json.dumps({"post": {"current": post(id, url=f"https://blog.example/{id}/", **fields)}})
    sent = next(seconds) * 1000
    signature = hmac.new(SECRET.encode(), f"{body}{sent}".encode(), "sha256").hexdigest()
    headers = {"X-Ghost-Signature": f"sha256={signature}, t={sent}"}
    assert server.stranger.post("/webhooks/ghost", content=body, headers=headers).status_code == 202
    return (found := item(server, id)) and (found["language"], *found["contexts"])


def test_ghost_sends_its_own_excerpt_and_keeps_what_it_leaves_out(site):
    command, server = site
    export(command, post("a"), locale="en")
    authors = [{"name": "Ann", "slug": "alee", "email": "ann@example.org"}]
    ghost(server, "a", custom_excerpt="No boats.", authors=authors, tags=[{"name": "Boats"}])
    ghost(server, "a", title="Edited")
    assert (shown(kept := item(server, "a"))[:2], related(kept)[0]) == (["No boats.", ["Ann"]], ["Boats"])
    ghost(server, "a", custom_excerpt=None, excerpt="The start of the body", authors=[])
    assert shown(item(server, "a"))[:2] == [None, []]


def test_a_ghost_post_has_the_language_of_the_latest_export(site):
    command, server = site
    for language in ("de", "fr"):
        export(command, post("a", visibility="members"), post("b"), locale=language)
        assert not ghost(server, "a", status="draft")
        assert [ghost(server, id) for id in ("b", "a", "new")] == [(language, "default")] * 3


def test_ghost_posts_are_for_members_while_the_site_has_a_password(site):
    command, server = site
    for private, context in (("true", "members"), ("false", "default"), ("true", "members")):
        export(command, post("a"), post("b"), post("c", visibility="paid"), is_private=private)
        assert [ghost(server, id)[1:] for id in ("a", "b", "new")] == [(context,)] * 3
    assert ghost(server, "c", visibility="paid")[1:] == ()
    server.kill()
    server.start()
    assert ghost(server, "after a restart")[1:] == ("members",)


def test_an_edit_follows_an_export_that_was_given_another_name(site):
    command, server = site
    export(command, post("named"), source="blog", locale="nl", is_private="true")
    assert [ghost(server, "named"), ghost(server, "named")] == [("nl", "members")] * 2
