"""JSON Feed. An item's id is its entry's id, else its url."""

import re
from collections.abc import Iterator, Mapping
from html import unescape
from html.entities import html5
from typing import Any

from msgspec import Struct, ValidationError, convert

from recsys_core.catalogue.incoming import Envelope
from streams.importers import summaries
from streams.importers.authors import display_names
from streams.importers.cms.feed_fields import feed_time
from streams.importers.cms.feeds import SOURCE
from streams.importers.posts import enveloped, post_event, refused
from streams.importers.prose import without_shortcodes
from streams.importers.values import names_in

_ENTITY = re.compile(r"&(?:(\w{1,32};)|#\d{1,7};|#[xX][0-9a-fA-F]{1,6};)")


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
    tags: list[str] | str | None = None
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
            "at": feed_time(item.date_modified or item.date_published),
            "title": _decoded(item.title or ""),
            "html": without_shortcodes(item.content_html or ""),
            "text": item.content_text or item.summary,
            "url": item.url,
            "image": item.image or item.banner_image,
            "language": item.language or feed.get("language"),
            "labels": _labels(item.tags or []),
            "published_at": feed_time(item.date_published),
            "summary": summaries.from_text(item.summary),
            "authors": display_names(
                item.authors or item.author or feed.get("authors") or feed.get("author")
            ),
        }
        yield enveloped(
            post_event(item.url if item.id is None else item.id, "public", fields), origin, source
        )


def _labels(tags: list[str] | str) -> list[str]:
    return names_in(_decoded(tags)) if isinstance(tags, str) else [_decoded(tag) for tag in tags]


def _decoded(text: str) -> str:
    """It should be plain, but templates escape it. Unlike in HTML, `<details>` and `a&copy=1` stay."""
    return _ENTITY.sub(lambda found: html5.get(found[1], found[0]) if found[1] else unescape(found[0]), text)
