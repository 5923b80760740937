"""The requests have the shapes and the order that Ghost 6 and Strapi 5 send."""

import hmac
import json
from itertools import count

import pytest

from schemas.times import rfc3339
from tests.support.command import TOKEN
from tests.support.sources import ghost_export, ghost_post, write

SECRETS = {"SEEALSO_GHOST_SECRET": "for ghost", "SEEALSO_STRAPI_SECRET": "for strapi"}
seconds = count(1_700_000_000)


@pytest.fixture
def server(command):
    command.configure('[strapi.article]\nurl = "/{category.slug}/{slug}"')
    server = command.serve()
    server.environment |= SECRETS
    with server:
        yield server


def ghost_request(current, previous=None, secret="for ghost"):
    body, time = json.dumps({"post": {"current": current, "previous": previous or {}}}), next(seconds) * 1000
    signature = hmac.new(secret.encode(), f"{body}{time}".encode(), "sha256").hexdigest()
    return {
        "url": "/webhooks/ghost",
        "content": body,
        "headers": {"X-Ghost-Signature": f"sha256={signature}, t={time}"},
    }


def strapi_request(event, published, model="article", secret="for strapi", **fields):
    entry = {
        "id": next(seconds),
        "documentId": "doc",
        "locale": "en",
        "publishedAt": published and "2020-01-01",
        **fields,
    }
    body = {"event": f"entry.{event}", "createdAt": rfc3339(next(seconds)), "model": model, "entry": entry}
    return {"url": "/webhooks/strapi", "json": body, "headers": {"Authorization": f"Bearer {secret}"}}


def after(server, request):
    """The titles in the default context."""
    assert server.stranger.post(**request).status_code == 202
    server.idle()
    return [item["title"] for item in server.client.get("/items").json()["items"]]


def test_ghost_from_an_export_through_edits_to_deletion(command, server):
    command.run("import", write(command.folder, {"ghost.json": ghost_export(ghost_post("a"))}))
    edited = ghost_request(ghost_post("a", title="Edited", tags=[{"name": "Boats"}]))
    assert after(server, edited) == ["Edited"]
    for hiding in ({"status": "draft"}, {"status": "scheduled"}, {"status": "sent"}, {"visibility": "paid"}):
        assert after(server, ghost_request(ghost_post("a", **hiding))) == []
        assert after(server, ghost_request(ghost_post("a"))) == ["A"]
    assert after(server, ghost_request({}, ghost_post("a"))) == []
    assert after(server, edited) == []  # a replay


def test_a_first_ghost_post_for_members_is_not_taken_for_a_password(server):
    assert after(server, ghost_request(ghost_post("a", visibility="members"))) == []
    assert after(server, ghost_request(ghost_post("b"))) == ["B"]


def test_a_strapi_draft_changes_nothing(server):
    assert after(server, strapi_request("create", None, title="Draft")) == []
    assert after(server, strapi_request("publish", True, title="Live")) == ["Live"]
    for event in ("update", "draft-discard", "delete"):
        assert after(server, strapi_request(event, None, title="Draft")) == ["Live"]
    assert after(server, strapi_request("unpublish", True, locale="fr")) == ["Live"]
    assert after(server, strapi_request("unpublish", True)) == []
    assert after(server, strapi_request("update", True, title="No drafts in this type")) == [
        "No drafts in this type"
    ]
    assert after(server, strapi_request("delete", True)) == []
    assert after(server, strapi_request("create", True, model="order", title="Not content")) == []


def test_the_fields_of_a_strapi_entry(server):
    link = {"type": "link", "url": "https://example.org", "children": [{"type": "text", "text": "ry"}]}
    fields = {
        "slug": "a b",
        "content": [{"type": "paragraph", "children": [{"type": "text", "text": "<Fer"}, link]}],
        "blocks": [{"__component": "shared.rich-text", "body": "*sails*"}],
        "category": {"name": "News", "slug": "news"},
        "tags": [{"name": "Boats"}],
        "cover": {"url": "/a.png"},
    }
    after(server, strapi_request("publish", True, **fields))
    item = server.client.get("/item?id=doc:en").json()
    assert [item[name] for name in ("text", "url", "image", "categories")] == [
        "<Ferry sails",
        "/news/a%20b",
        "/a.png",
        ["News"],
    ]
    assert item["labels"][0]["label"] == "Boats"


def test_a_wrong_secret_is_refused_and_a_right_one_opens_nothing_else(server):
    tampered = ghost_request(ghost_post("a"))
    refused = [
        tampered | {"content": tampered["content"].replace("Island", "Other")},
        tampered | {"headers": {}},
        ghost_request(ghost_post("a"), secret=""),
        strapi_request("publish", True, secret=TOKEN),
        strapi_request("publish", True) | {"url": "/events"},
    ]
    assert [server.stranger.post(**request).status_code for request in refused] == [401] * 5
    assert server.stranger.post(**strapi_request("publish", True) | {"json": []}).status_code == 422
    assert (server.idle()["items"], server.status()["rejected"]) == (0, 1)


def test_a_webhook_is_off_without_its_secret(command):
    with command.serve() as server:
        for request in (
            ghost_request(ghost_post("a"), secret=""),
            strapi_request("publish", True) | {"headers": {}},
        ):
            assert "is off until" in server.stranger.post(**request).json()["error"]
