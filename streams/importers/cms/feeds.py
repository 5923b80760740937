"""RSS and Atom. An item's id is its entry's id or guid, else its link."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from lxml import etree

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import UsageError
from schemas.markup import plain_text
from streams.importers.cms.feed_fields import authors_of, bodies_of, feed_time, summary_of
from streams.importers.cms.feed_pruning import pruned
from streams.importers.cms.feed_standing import standing_in_feed
from streams.importers.posts import enveloped, post_event, refused
from streams.importers.prose import text_without_shortcodes, without_shortcodes

SOURCE = "feed:"
_END = re.compile(rb"</(?:\w+:)?(?:rss|feed|RDF)\s*>")


def feed_events(content: bytes, name: str, notes: set[str]) -> Iterator[Envelope]:
    import feedparser  # slow to import

    flaw = None
    try:
        content = pruned(content)
    except etree.XMLSyntaxError as error:
        flaw = f"{name}:{error.lineno}: the feed is not well-formed XML ({error.msg})"
    # A stream, since it would take bytes for the name of a file.
    parsed = feedparser.parse(BytesIO(content), sanitize_html=False, resolve_relative_uris=False)
    if not parsed.get("version"):
        raise UsageError(f"{name}: not a WordPress export, nor an RSS or Atom feed")
    if flaw:
        if not _END.search(content[-65_536:]):
            raise UsageError(f"{name}: the feed is cut short")
        notes.add(f"{flaw}. It was read all the same, so check its titles and links.")
    site = parsed.feed.get("id") or parsed.feed.get("link") or parsed.feed.get("title")
    source, is_atom = f"{SOURCE}{site}", parsed.version.startswith("atom")
    for number, entry in enumerate(parsed.entries, 1):
        id, origin = entry.get("id") or entry.get("link"), f"{name}:entry {number}"
        try:
            event = _entry_event(id, entry, parsed.feed, is_atom)
        except ValueError as error:
            yield refused(id, origin, error, source)
            continue
        for context in event.get("contexts", ()):
            notes.add(f"{name}: posts of which it has only a preview are in the context `{context}`.")
        yield enveloped(event, origin, source)


def _entry_event(id: str | None, entry: Any, feed: Any, is_atom: bool) -> dict[str, Any]:
    body: Any = next(iter(bodies_of(entry)), {})
    title, text = entry.get("title_detail", {}), body.get("value", "")
    is_plain = body.get("type") == "text/plain"
    # As written: feedparser guesses at dates, and its `get` gives one of these for the other.
    published, updated = (feed_time(dict.get(entry, name)) for name in ("published", "updated"))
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
    return post_event(id, standing_in_feed(entry, feed, text), fields)
