"""Ghost's export, which is a dump of its tables."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC
from typing import Any

from msgspec import Struct, ValidationError, convert

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import UsageError
from schemas.settings import GhostSettings
from schemas.times import parse_time, rfc3339, unix_time
from streams.importers.cms.ghost import Post, Tag, ghost_event
from streams.importers.cms.ghost_site import SOURCE
from streams.importers.posts import enveloped, refused

_OWN_ADDRESS = "__GHOST_URL__"
_NO_PRIMARY = "all"  # what Ghost writes into the url


class _Link(Struct):
    post_id: str | int
    tag_id: str | int = ""
    email_only: bool | int | None = None
    sort_order: Any = None


class _Byline(Struct):
    post_id: str | int | None = None
    author_id: str | int | None = None
    sort_order: Any = None


class _User(Struct):
    id: str | int | None = None
    name: Any = None
    slug: Any = None


class _Setting(Struct):
    key: str
    value: Any = None


class _Tables(Struct):
    posts: list[dict[str, Any]]
    tags: list[Tag] = []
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


def export_events(
    document: Mapping[str, Any], name: str, site: GhostSettings, notes: set[str]
) -> Iterator[Envelope]:
    try:
        exports = convert(document.get("db", [document]), list[_Export])
    except ValidationError as error:
        raise UsageError(f"{name}: not a Ghost export: {error}") from None
    address = (site.url or "").rstrip("/")
    for export in exports:
        tables, written = export.data, export.meta.exported_on / 1000 or None
        settings = {setting.key: setting.value for setting in tables.settings}
        if private := str(settings.get("is_private")).lower() == "true":
            notes.add("This Ghost site has a password, so its posts are in the context `members`.")
        # Webhooks learn of the password only from posts that have a language. Ghost's default is English.
        language = settings.get("locale") or settings.get("lang") or ("en" if private else None)
        tags, tags_of = {tag.id: tag for tag in tables.tags}, defaultdict[str | int, list[Tag]](list)
        for link in sorted(tables.posts_tags, key=_place):
            tags_of[link.post_id] += [tags[link.tag_id]] if link.tag_id in tags else []
        only_sent = {meta.post_id for meta in tables.posts_meta if meta.email_only}
        authors_of = _authors_by_post(tables)
        for number, row in enumerate(tables.posts, 1):
            origin = f"{name}:post {number}"
            try:
                post = convert(row | {"tags": []}, Post)
            except ValidationError as error:
                yield refused(row.get("id"), origin, error, SOURCE)
                continue
            post.tags, post.email_only = tags_of[post.id or ""], post.id in only_sent
            authors = authors_of.get(str(post.id), [])
            post.authors = [author.name for author in authors] or post.authors
            path = _path(post, authors, site.permalink)
            post.url = post.url or (path and address + path)
            post.html = (post.html or "").replace(_OWN_ADDRESS, address)
            post.feature_image = (post.feature_image or "").replace(_OWN_ADDRESS, address)
            post.locale = post.locale or language
            live = post.status == "published" or (post.status == "scheduled" and bool(post.published_at))
            yield enveloped(ghost_event(post, live, private), origin, SOURCE, written)


def _authors_by_post(tables: _Tables) -> dict[str, list[_User]]:
    """Before Ghost had several authors to a post, the post itself named its one."""
    users = defaultdict(_User, {str(user.id): user for user in tables.users})
    found = defaultdict[str, list[_User]](list)
    for byline in sorted(tables.posts_authors, key=_place):
        found[str(byline.post_id)].append(users[str(byline.author_id)])
    single = (post for post in tables.posts if post.get("author_id"))
    return {str(post.get("id")): [users[str(post["author_id"])]] for post in single} | found


def _path(post: Post, authors: list[_User], permalink: str) -> str | None:
    """None without a value for each variable. Pages are outside every collection."""
    tag = post.tags[0] if post.tags and not post.tags[0].name.startswith("#") else None
    values = {
        "id": post.id,
        "slug": post.slug,
        "primary_tag": tag.slug if tag else _NO_PRIMARY,
        "primary_author": authors[0].slug if authors else _NO_PRIMARY,
    }
    with suppress(ValueError):
        if (moment := parse_time(post.published_at)) is not None:
            day = rfc3339(unix_time(moment, UTC))  # Ghost's urls ignore the site's time zone
            values |= {"year": day[:4], "month": day[5:7], "day": day[8:10]}
    pattern = "/{slug}/" if post.type == "page" else permalink
    with suppress(KeyError):
        return pattern.format_map({name: value for name, value in values.items() if value}) or None
    return None


def _place(link: _Link | _Byline) -> str:
    return str(link.sort_order or 0).zfill(9)
