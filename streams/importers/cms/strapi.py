"""Strapi's webhooks. An item's id is its `documentId`, followed by `:` and its locale if it has one."""

from collections.abc import Iterator, Mapping
from html import escape
from string import Formatter
from typing import Any
from urllib.parse import quote

from msgspec import Struct, field, json

from recsys_core.store.entries import Envelope
from schemas.flags import standing_of
from schemas.settings import StrapiType
from streams.importers.posts import enveloped, post_event
from streams.importers.prose import markdown_as_html

_BODIES = ("description", "summary", "excerpt", "content", "body", "text", "blocks", "sections")
_IMAGES = ("cover", "image", "coverImage", "featuredImage", "thumbnail")


class Hook(Struct):
    event: str
    model: str = ""
    entry: dict[str, Any] = {}
    at: str | None = field(default=None, name="createdAt")  # an entry's own times can go back


def read_hook(body: bytes) -> Hook:
    return json.decode(body, type=Hook)


def hook_events(hook: Hook, rules: StrapiType) -> list[Envelope]:
    """A draft lives beside the published version, so what happens to it changes nothing."""
    entry = hook.entry
    published = entry.get("publishedAt", entry.get("published_at", entry.get("createdAt")))
    id = (
        ":".join(map(str, filter(None, [entry["documentId"], entry.get("locale")])))
        if "documentId" in entry
        else f"{hook.model}:{entry['id']}"
    )
    if hook.event == "entry.unpublish" or (hook.event == "entry.delete" and published):
        event = post_event(id, "hidden", {"at": hook.at})
    elif hook.event in ("entry.create", "entry.update", "entry.publish") and published:
        images = (entry[name].get("url") for name in _IMAGES if isinstance(entry.get(name), dict))
        fields = {
            "at": hook.at,
            "title": entry.get("title") or entry.get("name"),
            "html": "".join(piece for name in _BODIES for piece in _html(entry.get(name))),
            "url": _url(rules.url, entry) if rules.url else entry.get("url"),
            "image": next(images, None),
            "type": hook.model,
            "language": entry.get("locale"),
            "labels": _names(entry.get("tags")),
            "categories": _names(entry.get("categories") or entry.get("category")),
            "collections": _names(entry.get("series")),
            "contexts": rules.contexts,
            "published_at": published,
        }
        event = post_event(id, standing_of(entry), fields)
    else:
        return []
    return [enveloped(event, "strapi webhook")]


def _html(value: object) -> Iterator[str]:
    """From Markdown, the nodes of a Blocks field, or the components of a dynamic zone."""
    match value:
        case str():
            yield markdown_as_html(value)
        case list():
            yield from (piece for part in value for piece in _html(part))
        case {"type": "text", "text": str(text)}:
            yield escape(text)
        case {"children": children, **node}:
            yield from _html(children)
            yield "" if node.get("type") == "link" else "<br>"
        case dict():
            yield from _html([value.get(name) for name in ("title", "heading", *_BODIES)])


def _names(value: object) -> list[object]:
    related = value if isinstance(value, list) else [value]
    return [
        entry.get("name") or entry.get("title") if isinstance(entry, dict) else entry
        for entry in related
        if entry
    ]


def _url(pattern: str, entry: Mapping[str, Any]) -> str | None:
    """`{category.slug}` reaches into a relation."""
    url = ""
    for text, path, _, _ in Formatter().parse(pattern):
        value: Any = entry if path else ""
        for name in path.split(".") if path else ():
            value = value.get(name) if isinstance(value, dict) else None
        if value is None:
            return None
        url += text + quote(str(value))
    return url
