"""Ghost's posts and webhooks. An item's id is its post's id, as in the export."""

import re
from typing import Any

from msgspec import UNSET, Struct, UnsetType, json

from recsys_core.catalogue.incoming import Envelope
from schemas.flags import Standing, standing_of
from streams.importers import summaries
from streams.importers.authors import display_names
from streams.importers.cms.ghost_site import Site, Sites
from streams.importers.posts import enveloped, post_event


class Tag(Struct):
    name: str
    id: str | int = ""
    slug: str | None = None


class Post(Struct):
    id: str | int | None = None
    status: str | None = None
    visibility: str | None = None
    type: str | None = None
    title: str | None = None
    slug: str | None = None
    url: str | None = None
    html: str | None = None
    plaintext: str | None = None
    feature_image: str | None = None
    locale: str | None = None
    published_at: str | int | None = None
    email_only: bool | int | None = None
    tags: list[Tag] | UnsetType = UNSET
    authors: Any = UNSET
    custom_excerpt: Any = UNSET  # not `excerpt`, which Ghost cuts from the body


class _Change(Struct):
    current: Post
    previous: Post | None = None


class _Hook(Struct):
    post: _Change | None = None
    page: _Change | None = None


def webhook_events(body: bytes, sent: float, sites: Sites) -> list[Envelope]:
    """A scheduled post stays hidden: Ghost says when it goes out, and may not say when it is withdrawn."""
    hook = json.decode(body, type=_Hook)
    if not (change := hook.post or hook.page):
        return []
    post = change.current if change.current.id else Post(id=change.previous.id if change.previous else None)
    post.url = post.url or (post.slug and f"/{post.slug}/")
    post.type = "post" if hook.post else "page"
    live = post.status == "published"
    site = sites.of_post(str(post.id)) if live else Site()
    post.locale = post.locale or site.language
    return [
        enveloped(ghost_event(post, live, site.has_password) | {"at": sent}, "ghost webhook", site.source)
    ]


def ghost_event(post: Post, live: bool, private: bool = False) -> dict[str, Any]:
    standing: Standing = (
        standing_of({"visibility": post.visibility}) if live and not post.email_only else "hidden"
    )
    date = post.published_at
    summary = None if private else post.custom_excerpt
    sent = {"labels": post.tags, "authors": post.authors, "summary": summary, "url": post.url or UNSET}
    fields = {
        "title": post.title,
        "html": post.html,
        "text": None if post.html else post.plaintext,
        "url": post.url,
        "image": post.feature_image,
        "type": post.type,
        "language": post.locale,
        "labels": [tag.name for tag in post.tags or () if not tag.name.startswith("#")],  # those are internal
        "published_at": f"{date}Z" if re.fullmatch(r"[\d-]+[ T][\d:.]+", str(date)) else date,
        "summary": summaries.from_text(summary),
        "authors": display_names(post.authors),
        "keep_fields": [name for name, value in sent.items() if value is UNSET],
    }
    return post_event(post.id, "members" if private and standing == "public" else standing, fields)
