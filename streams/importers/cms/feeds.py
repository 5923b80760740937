"""RSS, Atom and JSON Feed. An item's id is its entry's id or guid, else its link."""

import calendar
import re
from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import Any

from msgspec import Struct, ValidationError, convert

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import UsageError
from schemas.markup import plain_text
from streams.importers import summaries
from streams.importers.authors import display_names
from streams.importers.cms.feed_fields import authors_of, summary_of
from streams.importers.posts import enveloped, post_event, refused
from streams.importers.prose import text_without_shortcodes, without_shortcodes

SOURCE = "feed:"
_PROTECTED = ("post-password-form", "There is no excerpt because this is a protected post.")
_END = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>")


def feed_events(content: bytes, name: str) -> Iterator[Envelope]:
    import feedparser  # slow to import

    # A stream, since it would take bytes for the name of a file.
    parsed = feedparser.parse(BytesIO(content), sanitize_html=False, resolve_relative_uris=False)
    if not parsed.get("version"):
        raise UsageError(f"{name}: not a WordPress export, nor an RSS or Atom feed")
    if parsed.bozo and not _END.search(content[-65_536:]):
        raise UsageError(f"{name}: the feed is cut short")
    site = parsed.feed.get("id") or parsed.feed.get("link") or parsed.feed.get("title")
    source, is_atom = f"{SOURCE}{site}", parsed.version.startswith("atom")
    for number, entry in enumerate(parsed.entries, 1):
        id, origin = entry.get("id") or entry.get("link"), f"{name}:entry {number}"
        try:
            yield enveloped(_entry_event(id, entry, parsed.feed, is_atom), origin, source)
        except ValueError as error:
            yield refused(id, origin, error, source)


def _entry_event(id: str | None, entry: Any, feed: Any, is_atom: bool) -> dict[str, Any]:
    body = (entry.get("content") or [entry.get("summary_detail", {})])[0]
    title, text = entry.get("title_detail", {}), body.get("value", "")
    is_plain = body.get("type") == "text/plain"
    published, updated = (_time(entry, name) for name in ("published", "updated"))
    enclosed = [
        link.get("href") for link in entry.get("enclosures", ()) if link.get("type", "").startswith("image/")
    ]
    media = [found.get("url") for found in entry.get("media_content", ()) if found.get("medium") == "image"]
    thumbnails = [found.get("url") for found in entry.get("media_thumbnail", ())]
    fields = {
        "at": updated or published,
        "title": title.get("value")
        if title.get("type") == "text/plain"
        else plain_text(title.get("value", "")),
        "text": text_without_shortcodes(text) if is_plain else None,
        "html": None if is_plain else without_shortcodes(text),
        "url": entry.get("link"),
        "image": next(filter(None, media + thumbnails + enclosed), None),
        "language": body.get("language") or title.get("language") or feed.get("language"),
        "labels": [tag.get("label") or tag.get("term") for tag in entry.get("tags", ())],
        "published_at": published or updated,
        "summary": summary_of(entry, is_atom),
        "authors": authors_of(entry, feed, is_atom),
    }
    # WordPress lists a post with a password, with the form or a notice in place of its text.
    hidden = entry.get("app_draft") == "yes" or any(mark in text for mark in _PROTECTED)
    for_members = feed.get("generator", "").startswith("Ghost") and not text  # Ghost lists those with no text
    return post_event(id, "hidden" if hidden else "members" if for_members else "public", fields)


def _time(entry: Any, name: str) -> int | str | None:
    """A time that cannot be read is left for the event to refuse."""
    parsed = dict.get(entry, f"{name}_parsed")
    return calendar.timegm(parsed) if parsed else dict.get(entry, name)


class _JsonItem(Struct):
    id: str | int | None = None
    url: str | None = None
    title: str | None = None
    content_html: str | None = None
    content_text: str | None = None
    summary: str | None = None
    image: str | None = None
    banner_image: str | None = None
    date_published: str | None = None
    date_modified: str | None = None
    tags: list[str] | None = None
    language: str | None = None
    authors: Any = None
    author: Any = None  # version 1.0's


def is_json_feed(document: Mapping[str, Any]) -> bool:
    return "jsonfeed.org" in str(document.get("version")) and isinstance(document.get("items"), list)


def json_feed_events(feed: Mapping[str, Any], name: str) -> Iterator[Envelope]:
    source = f"{SOURCE}{feed.get('home_page_url') or feed.get('title')}"
    for number, entry in enumerate(feed["items"], 1):
        origin = f"{name}:entry {number}"
        try:
            item = convert(entry, _JsonItem)
        except ValidationError as error:
            yield refused(entry.get("id") if isinstance(entry, dict) else None, origin, error, source)
            continue
        fields = {
            "at": item.date_modified or item.date_published,
            "title": item.title,
            "html": without_shortcodes(item.content_html or ""),
            "text": item.content_text or item.summary,
            "url": item.url,
            "image": item.image or item.banner_image,
            "language": item.language or feed.get("language"),
            "labels": item.tags,
            "published_at": item.date_published,
            "summary": summaries.from_text(item.summary),
            "authors": display_names(
                item.authors or item.author or feed.get("authors") or feed.get("author")
            ),
        }
        yield enveloped(
            post_event(item.url if item.id is None else item.id, "public", fields), origin, source
        )
