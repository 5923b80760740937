"""A WordPress export (WXR). An item's id is its post's number."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from email.utils import mktime_tz, parsedate_tz
from html import unescape
from typing import Any

from lxml import etree

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import UsageError
from schemas.markup import plain_text
from streams.importers import summaries
from streams.importers.authors import display_names
from streams.importers.posts import enveloped, post_event, refused
from streams.importers.prose import without_shortcodes

SOURCE = "wordpress:"
_NAMESPACE = re.compile(rb"xmlns:\w+\s*=\s*[\"']https?://wordpress\.org/export/")
_CONTENT = "{http://purl.org/rss/1.0/modules/content/}encoded"
_USUAL_TYPES = ("post", "page")
_MACHINERY = ("attachment", "nav_menu_item", "revision", "custom_css", "customize_changeset", "oembed_cache")


def is_wordpress_export(content: bytes) -> bool:
    return bool(_NAMESPACE.search(content, 0, 65_536))


def wordpress_events(
    content: bytes, name: str, post_types: Collection[str], notes: set[str]
) -> Iterator[Envelope]:
    try:
        channel = etree.fromstring(content, etree.XMLParser(resolve_entities=False, huge_tree=True)).find(
            "channel"
        )
    except etree.XMLSyntaxError as error:
        raise UsageError(f"{name}:{error.lineno}: the export is cut short or damaged: {error.msg}") from None
    if channel is None:
        raise UsageError(f"{name}: not a WordPress export: it has no channel")
    site = _text(channel, "base_blog_url") or _text(channel, "link")
    source = f"{SOURCE}{site.partition('//')[2].rstrip('/')}"
    exported = parsedate_tz(_text(channel, "pubDate"))
    written = mktime_tz(exported) if exported and exported[0] < 9999 else None
    language, items = _text(channel, "language"), channel.findall("item")
    images = {_text(item, "post_id"): url for item in items if (url := _text(item, "attachment_url"))}
    authors = _names_by_login(channel, items)
    skipped: Counter[str] = Counter()
    for item in items:
        id, type, origin = _text(item, "post_id"), _text(item, "post_type"), f"{name}:{item.sourceline}"
        if type in _USUAL_TYPES or type in post_types:
            try:
                yield enveloped(_event(id, item, language, images, authors), origin, source, written)
            except ValueError as error:
                yield refused(id, origin, error, source)
        elif type not in _MACHINERY and not type.startswith("wp_"):
            skipped[type] += 1
    for type, count in skipped.items():
        notes.add(
            f"Left out {count:,} entries of the type {type!r}. If they are public, add --post-type {type}."
        )


def _names_by_login(channel: Any, items: list[Any]) -> dict[str, str]:
    """A post names its authors only by their logins. Guests are those of Co-Authors Plus."""
    guests = (_meta(item) for item in items if _text(item, "post_type") == "guest-author")
    return {
        _text(user, "author_login"): _text(user, "author_display_name")
        for user in channel.iterfind("{*}author")
    } | {
        guest["cap-user_login"]: guest.get("cap-display_name", "")
        for guest in guests
        if guest.get("cap-user_login")
    }


def _event(
    id: str, item: Any, language: str, images: Mapping[str, str], authors: Mapping[str, str]
) -> dict[str, Any]:
    if _text(item, "status") not in ("publish", "future") or item.findtext("{*}post_password"):
        return post_event(id, "hidden", {})

    def terms(*taxonomies: str) -> list[Any]:
        return [term for term in item.iterfind("category") if term.get("domain") in taxonomies]

    meta, universal = _meta(item), _text(item, "post_date_gmt")
    language = meta.get("_wpml_import_language_code") or language
    wpml_group = (number := meta.get("_wpml_import_translation_group")) and f"wpml:{number}"
    coauthors = [term.text for term in terms("author") if term.get("nicename", "").startswith("cap-")]
    excerpts = (part for part in item.iterfind("{*}encoded") if part.tag.endswith("/excerpt/}encoded"))
    fields = {
        "title": plain_text(_text(item, "title")),
        "html": without_shortcodes(_content(item.find(_CONTENT))),
        "url": _text(item, "link"),
        "image": images.get(meta.get("_thumbnail_id", "")),
        "type": _text(item, "post_type"),
        "language": next((term.get("nicename") for term in terms("language")), language),  # Polylang's
        "labels": [unescape(term.text or "") for term in terms("post_tag", "tag")],
        "categories": [
            unescape(term.text or "") for term in terms("category") if term.get("nicename") != "uncategorized"
        ],
        "collections": [unescape(term.text or "") for term in terms("series")],
        "published_at": f"{universal}Z" if universal.strip("0-: ") else _text(item, "post_date"),
        "summary": summaries.from_html(_content(next(excerpts, None))),
        "authors": display_names([authors.get(login) for login in coauthors or [_text(item, "creator")]]),
        "group": next((term.get("nicename") for term in terms("post_translations")), wpml_group),
    }
    if _text(item, "status") == "future" and not fields["published_at"]:
        raise ValueError("it is scheduled, and has no date")
    return post_event(id, "public", fields)


def _meta(item: Any) -> dict[str, str]:
    return {_text(entry, "meta_key"): _text(entry, "meta_value") for entry in item.iterfind("{*}postmeta")}


def _text(element: Any, name: str) -> str:
    """The namespace's address changes with the version of the format."""
    plain = name in ("title", "link", "pubDate", "language")
    return _content(element.find(name if plain else f"{{*}}{name}")).strip()


def _content(element: Any) -> str:
    """With the markup that an exporter left unescaped, at which `text` would stop."""
    if element is None:
        return ""
    return "".join([element.text or "", *(etree.tostring(child, encoding="unicode") for child in element)])
