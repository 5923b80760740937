"""An item's fields, from a page's front matter."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from schemas.flags import Standing, flagged_dates, standing_of, unknown_statuses
from schemas.spelling import bare_name
from streams.importers import summaries
from streams.importers.static.folder_walk import as_text
from streams.importers.static.front_matter import Fields, lower_keys, text_in
from streams.importers.static.generator import Generator, Page, in_zone
from streams.importers.static.shown_fields import shown_fields
from streams.importers.values import written_time

_RELEASE_DATES = ("publishdate", "pubdate", "pubdatetime", "publishedat", "publisheddate", "datepublished")
_EXPIRY_DATES = ("expirydate", "unpublishdate", "expiresat")
_HEADING = re.compile(r"<h1\b[^<>]*+>((?:[^<]|<(?!/?h1\b))*+)</h1>")


def page_at(generator: Generator, path: PurePosixPath, own: Fields | None) -> Page:
    fields = generator.fields(path, lower_keys((own or {}).get("params")) | (own or {}))
    # Material for MkDocs has `date: {created: ...}`.
    date = text_in(fields, "date") or text_in(lower_keys(fields.get("date")), "created") or _released(fields)
    return Page(path, fields, written_time(date), names_under(generator, fields, "categories", "category"))


def page_standing(page: Page) -> Standing:
    """Hugo's `build` and Eleventy's `permalink: false` can keep a file from becoming a page."""
    build = lower_keys(page.fields.get("build") or page.fields.get("_build"))
    switches = [text_in(build, "render"), text_in(build, "list"), text_in(page.fields, "permalink")]
    is_built = not {"never", "false", "link"} & {switch.lower() for switch in switches}
    return standing_of(page.fields, bool(page.date)) if is_built else "hidden"


def item_fields(
    generator: Generator, page: Page, html: str, authors: Mapping[str, list[str]]
) -> dict[str, Any]:
    fields, zone = page.fields, generator.zone(page.path)
    return {
        "title": text_in(fields, "title") or _heading(html) or as_text(page.path.stem),
        "html": html,
        "language": text_in(fields, "lang", "language"),
        "type": text_in(fields, "type"),
        "labels": names_under(generator, fields, "tags", "tag") + names_under(generator, fields, "labels"),
        "categories": page.categories,
        "collections": names_under(generator, fields, "", "series"),
        "contexts": names_under(generator, fields, "contexts"),
        "published_at": in_zone(written_time(_released(fields)) or page.date, zone),
        "expires_at": in_zone(written_time(_date_in(fields, _EXPIRY_DATES)), zone),
        # Not `group`, which themes use for a part of the menu.
        "group": text_in(fields, "translationkey", "translation_key") or generator.group(page.path),
        **shown_fields(fields, authors),
        **unknown_statuses(fields),
    }


def image_of(generator: Generator, page: Page) -> str | None:
    fields = page.fields
    cover = text_in(lower_keys(fields.get("cover") or fields.get("image")), "image", "path", "src")
    image = text_in(fields, "image", "featured_image", "cover") or cover
    image = image or next(iter(names_under(generator, fields, "images")), "")
    return generator.image(page, image) if image else None


def names_under(generator: Generator, fields: Fields, plural: str, singular: str = "") -> list[str]:
    """Under the plural, one text may hold several names."""
    names: list[str] = []
    for key in (plural, singular):
        if isinstance(value := fields.get(key), list):
            names += [str(name) for name in value if not isinstance(name, list | dict)]
        elif text := text_in(fields, key):
            names += generator.split_names(text) if key == plural else [text]
    return names


def _heading(html: str) -> str | None:
    """From the HTML, where a comment in a code block is no heading."""
    return (found := _HEADING.search(html)) and summaries.from_html(found[1])


def _released(fields: Fields) -> str:
    return _date_in(fields, _RELEASE_DATES) or next(iter(flagged_dates(fields).values()), "")


def _date_in(fields: Fields, names: tuple[str, ...]) -> str:
    return text_in({bare_name(key): value for key, value in fields.items()}, *names)
