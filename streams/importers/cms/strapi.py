"""Strapi's webhooks. An item's id is its `documentId`, followed by `:` and its locale if it has one."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from html import escape
from string import Formatter
from typing import Any
from urllib.parse import quote

from msgspec import Struct, field, json

from recsys_core.catalogue.incoming import Envelope
from schemas.flags import flagged_dates, standing_of, unknown_statuses
from schemas.markup import plain_text
from schemas.results import Holding
from schemas.settings import StrapiType
from streams.importers import summaries
from streams.importers.cms.strapi_fields import authors_of, extra_of, group_of, named
from streams.importers.posts import enveloped, post_event
from streams.importers.prose import markdown_as_html

_SUMMARIES = ("description", "summary", "excerpt")
_BODIES = ("content", "body", "text", "blocks", "sections")
_IMAGES = ("cover", "image", "coverImage", "featuredImage", "thumbnail")


class Hook(Struct):
    event: str
    model: str = ""
    entry: dict[str, Any] = {}
    at: str | None = field(default=None, name="createdAt")  # an entry's own times can go back


def read_hook(body: bytes) -> Hook:
    return json.decode(body, type=Hook)


def hook_events(hook: Hook, rules: StrapiType, holding: Callable[[str], Holding | None]) -> list[Envelope]:
    entry, has_versions = hook.entry, "documentId" in hook.entry
    published = entry.get("publishedAt", entry.get("published_at", entry.get("createdAt")))
    id = (
        ":".join(map(str, filter(None, [entry["documentId"], entry.get("locale")])))
        if has_versions
        else f"{hook.model}:{entry['id']}"
    )
    if has_versions:
        # In Strapi 5 a draft lives beside the published version, so what happens to it changes nothing.
        withdrawn = hook.event == "entry.delete" and bool(published)
    else:
        is_draft = not published and bool(entry.keys() & {"publishedAt", "published_at"})
        withdrawn = hook.event == "entry.delete" or (hook.event == "entry.update" and is_draft)
    if withdrawn or hook.event == "entry.unpublish":
        event = post_event(id, "hidden", {"at": hook.at})
    elif hook.event in ("entry.create", "entry.update", "entry.publish") and published:
        fields = {
            "at": hook.at,
            "title": entry.get("title") or entry.get("name"),
            "type": hook.model,
            "language": entry.get("locale"),
            "contexts": rules.contexts,
            "published_at": published,
            **flagged_dates(entry),
            **unknown_statuses(entry),
        }
        held = None if has_versions else holding(id)  # Strapi 5 always sends an entry's components
        event = post_event(id, standing_of(entry), fields | _populated_fields(hook, rules, held))
    else:
        return []
    return [enveloped(event, "strapi webhook")]


def _populated_fields(hook: Hook, rules: StrapiType, held: Holding | None) -> dict[str, Any]:
    """Those that can come from relations, media or components. What Strapi did not populate is kept."""
    entry = hook.entry
    images = (entry[name].get("url") for name in _IMAGES if isinstance(entry.get(name), dict))
    fields = {
        "html": (html := _body(entry, held)),
        "url": _url(rules.url, entry) if rules.url else entry.get("url"),
        "image": _upload(next(filter(None, images), None), rules.cms_url),
        "labels": _names(entry.get("tags")),
        "categories": _names(entry.get("categories")) or _names(entry.get("category")),
        "collections": _names(entry.get("series")),
    }
    origins = {
        "url": [path for _, path, _, _ in Formatter().parse(rules.url) if path] if rules.url else ["url"],
        "image": _IMAGES,
        "labels": ["tags"],
        "categories": ["categories", "category"],
        "collections": ["series"],
    }
    kept = [name for name, paths in origins.items() if not _is_cleared(entry, paths)]
    shown = {
        "summary": _summary(entry, has_body=bool(named(entry, *_BODIES)) or html is None),
        "authors": authors_of(entry),
        "extra": extra_of(entry),
        "group": group_of(entry, hook.model),
    }
    kept += [name for name, value in shown.items() if value is ...]
    fields |= {name: value for name, value in shown.items() if value is not ...}
    return fields | {"keep_fields": [*kept, "text"] if html is None else kept}


def _upload(url: object, cms_url: str | None) -> object:
    """Strapi gives the files that it stores itself no host, nor the path that it is served under."""
    is_local = isinstance(url, str) and url.startswith("/") and not url.startswith("//")
    return f"{cms_url.rstrip('/')}{url}" if cms_url and is_local else url


def _summary(entry: Mapping[str, Any], has_body: bool) -> object:
    """In a type without a body, the description is the whole text."""
    given = named(entry, "summary", "excerpt", *["description"] * has_body)
    texts = (
        summaries.from_markdown(value)
        if isinstance(value, str)
        else summaries.from_html("".join(_html(value)))
        for value in given
    )
    return next(filter(None, texts), None) if named(entry, *_SUMMARIES) else ...


def _body(entry: Mapping[str, Any], held: Holding | None) -> str | None:
    """None when it was not sent."""
    html = "".join(piece for name in _SUMMARIES + _BODIES for piece in _html(entry.get(name)))
    bodies = [_lookup(entry, name) for name in _BODIES]
    if any(body is not ... and not (isinstance(body, dict) and "count" in body) for body in bodies):
        return html
    # A summary is the whole text of some types, and all that is sent of others. The stored text tells which.
    was_longer = held and held.text_length > 2 * len(plain_text(html) or "")
    return html if entry.keys() & _SUMMARIES and not was_longer else None


def _is_cleared(entry: Mapping[str, Any], paths: Iterable[str]) -> bool:
    """Whether the entry says that one of these is empty, and that none has something in it."""
    values = [_lookup(entry, path) for path in paths]
    return None in values and not any(isinstance(value, dict | list) for value in values)


def _lookup(entry: Mapping[str, Any], path: str) -> object:
    """`category.slug` reaches into a relation. None is what is empty, and `...` what was not sent."""
    value: Any = entry
    for name in path.split("."):
        value = value.get(name, ...) if isinstance(value, dict) else ...
        if value in (None, "", [], {"count": 0}):
            return None
    return value


def _html(value: object) -> Iterator[str]:
    """From Markdown, the nodes of a Blocks field, or the components of a dynamic zone."""
    match value:
        case str():
            yield markdown_as_html(value)
        case list():
            yield from (piece for part in value for piece in _html(part))
        case {"type": "text", "text": str(text)}:
            yield escape(text)
        case {"type": "link", "children": children, **node}:
            yield from (f'<a href="{escape(str(node.get("url") or ""))}">', *_html(children), "</a>")
        case {"children": children}:
            yield from (*_html(children), "<br>")
        case dict():
            yield from _html([value.get(name) for name in ("title", "heading", *_SUMMARIES, *_BODIES)])


def _names(value: object) -> list[object]:
    related = value if isinstance(value, list) else [value]
    names = (
        entry.get("name") or entry.get("title") if isinstance(entry, dict) else entry for entry in related
    )
    return list(filter(None, names))


def _url(pattern: str, entry: Mapping[str, Any]) -> str | None:
    url = ""
    for text, path, _, _ in Formatter().parse(pattern):
        value = _lookup(entry, path) if path else ""
        if value in (None, ...):
            return None
        url += text + quote(str(value))
    return url
