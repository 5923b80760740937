"""The body, dates, summary and authors of an RSS or Atom entry, from what feedparser made of it."""

from collections.abc import Iterable
from typing import Any

from streams.importers import summaries
from streams.importers.authors import display_names
from streams.importers.values import written_time

_OPENING = 60  # characters; after them, a generator may have cut the text or added a footer


def bodies_of(entry: Any) -> list[Any]:
    """Those that are not empty, the fullest first."""
    return _filled([*entry.get("content", ()), entry.get("summary_detail", {})])


def feed_time(text: str | None) -> str | None:
    """A time that cannot be read is left for the event to refuse."""
    return text and written_time(text, rfc822=True)


def summary_of(entry: Any, is_atom: bool) -> str | None:
    """None where the feed only repeats the body or its start, as most do when nobody wrote a summary."""
    content = _filled(entry.get("content", ()))
    # Without `content:encoded`, an RSS description is the body. feedparser files a caption as plain content.
    if not (is_atom or (content and content[0].get("type") != "text/plain")):
        return None
    summary = _text(entry.get("summary_detail", {}))
    if not summary or summary.endswith(("[…]", "[...]")):
        return None
    body = (content and _text(content[0])) or ""
    return None if body.startswith(summary[:_OPENING].rstrip(".… ")) else summary


def authors_of(entry: Any, feed: Any, is_atom: bool) -> list[str]:
    if is_atom:
        return display_names(
            entry.get("authors") or entry.get("source", {}).get("authors") or feed.get("authors")
        )
    # feedparser leaves a piece of `ann@example.online` as the name. Only the last author is kept as written.
    earlier = [author for author in entry.get("authors", [])[:-1] if "email" not in author]
    return display_names([*earlier, entry.get("author")])


def _filled(details: Iterable[Any]) -> list[Any]:
    return [detail for detail in details if detail.get("value", "").strip()]


def _text(detail: Any) -> str | None:
    read = summaries.from_text if detail.get("type") == "text/plain" else summaries.from_html
    return read(detail.get("value", ""))
