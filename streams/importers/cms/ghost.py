"""Ghost's export and webhooks. An item's id is its post's id in both."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import UNSET, Struct, UnsetType, ValidationError, convert, json

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import UsageError
from schemas.flags import Standing, standing_of
from streams.importers import summaries
from streams.importers.authors import display_names
from streams.importers.cms.ghost_site import SOURCE, Site, Sites
from streams.importers.posts import enveloped, post_event, refused

_OWN_ADDRESS = "__GHOST_URL__"


class _Tag(Struct):
    name: str
    id: str | int = ""


class _Post(Struct):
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
    tags: list[_Tag] | UnsetType = UNSET
    authors: Any = UNSET
    custom_excerpt: Any = UNSET  # not `excerpt`, which Ghost cuts from the body


class _Link(Struct):
    post_id: str | int
    tag_id: str | int = ""
    email_only: bool | int | None = None


class _Byline(Struct):
    post_id: str | int | None = None
    author_id: str | int | None = None
    sort_order: Any = None


class _User(Struct):
    id: str | int | None = None
    name: Any = None


class _Setting(Struct):
    key: str
    value: Any = None


class _Tables(Struct):
    posts: list[dict[str, Any]]
    tags: list[_Tag] = []
    posts_tags: list[_Link] = []
    posts_meta: list[_Link] = []
    users: list[_User] = []
    posts_authors: list[_Byline] = []
    settings: list[_Setting] = []


class _Meta(Struct):
    exported_on: float = 0


class _Export(Struct):
    data: _Tables
    meta: _Meta


def is_ghost_export(document: Mapping[str, Any]) -> bool:
    return "event" not in document and ("db" in document or {"meta", "data"} <= document.keys())


def export_events(document: Mapping[str, Any], name: str, notes: set[str]) -> Iterator[Envelope]:
    try:
        exports = convert(document.get("db", [document]), list[_Export])
    except ValidationError as error:
        raise UsageError(f"{name}: not a Ghost export: {error}") from None
    for export in exports:
        tables, written = export.data, export.meta.exported_on / 1000 or None
        settings = {setting.key: setting.value for setting in tables.settings}
        if private := str(settings.get("is_private")).lower() == "true":
            notes.add("This Ghost site has a password, so its posts are in the context `members`.")
        # Webhooks learn of the password only from posts that have a language. Ghost's default is English.
        language = settings.get("locale") or settings.get("lang") or ("en" if private else None)
        tags, tags_of = {tag.id: tag for tag in tables.tags}, defaultdict[str | int, list[_Tag]](list)
        for link in tables.posts_tags:
            tags_of[link.post_id] += [tags[link.tag_id]] if link.tag_id in tags else []
        only_sent = {meta.post_id for meta in tables.posts_meta if meta.email_only}
        authors_of = _authors_by_post(tables)
        for number, row in enumerate(tables.posts, 1):
            origin = f"{name}:post {number}"
            try:
                post = convert(row | {"tags": []}, _Post)
            except ValidationError as error:
                yield refused(row.get("id"), origin, error, SOURCE)
                continue
            post.tags, post.email_only = tags_of[post.id or ""], post.id in only_sent
            post.authors = authors_of.get(str(post.id), post.authors)
            post.locale = post.locale or language
            live = post.status == "published" or (post.status == "scheduled" and bool(post.published_at))
            yield enveloped(_event(post, live, private), origin, SOURCE, written)


def _authors_by_post(tables: _Tables) -> dict[str, list[object]]:
    """Before Ghost had several authors to a post, the post itself named its one."""
    names = {str(user.id): user.name for user in tables.users}
    found = defaultdict[str, list[object]](list)
    for byline in sorted(tables.posts_authors, key=lambda byline: str(byline.sort_order or 0).zfill(9)):
        found[str(byline.post_id)].append(names.get(str(byline.author_id)))
    single = (post for post in tables.posts if post.get("author_id"))
    return {str(post.get("id")): [names.get(str(post["author_id"]))] for post in single} | found


class _Change(Struct):
    current: _Post
    previous: _Post | None = None


class _Hook(Struct):
    post: _Change | None = None
    page: _Change | None = None


def webhook_events(body: bytes, sent: float, sites: Sites) -> list[Envelope]:
    """A scheduled post stays hidden: Ghost says when it goes out, and may not say when it is withdrawn."""
    hook = json.decode(body, type=_Hook)
    if not (change := hook.post or hook.page):
        return []
    post = change.current if change.current.id else _Post(id=change.previous.id if change.previous else None)
    post.type = "post" if hook.post else "page"
    live = post.status == "published"
    site = sites.of_post(str(post.id)) if live else Site()
    post.locale = post.locale or site.language
    return [enveloped(_event(post, live, site.has_password) | {"at": sent}, "ghost webhook", site.source)]


def _event(post: _Post, live: bool, private: bool = False) -> dict[str, Any]:
    standing: Standing = (
        standing_of({"visibility": post.visibility}) if live and not post.email_only else "hidden"
    )
    date = post.published_at
    sent = {"labels": post.tags, "authors": post.authors, "summary": None if private else post.custom_excerpt}
    fields = {
        "title": post.title,
        "html": (post.html or "").replace(_OWN_ADDRESS, ""),
        "text": None if post.html else post.plaintext,
        "url": post.url or (post.slug and f"/{post.slug}/"),
        "image": (post.feature_image or "").replace(_OWN_ADDRESS, ""),
        "type": post.type,
        "language": post.locale,
        "labels": [tag.name for tag in post.tags or () if not tag.name.startswith("#")],  # those are internal
        "published_at": f"{date}Z" if re.fullmatch(r"[\d-]+[ T][\d:.]+", str(date)) else date,
        "summary": summaries.from_text(sent["summary"]),
        "authors": display_names(post.authors),
        "keep_fields": [name for name, value in sent.items() if value is UNSET],
    }
    return post_event(post.id, "members" if private and standing == "public" else standing, fields)
