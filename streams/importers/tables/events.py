"""A table with one item, or one reader's action, in each row."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from msgspec import json

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import UsageError, excerpt
from schemas.flags import flag_name, flagged_dates, standing_of, status_meaning
from schemas.reader_events import RATE, VIEW
from schemas.spelling import fold
from streams.importers import posts, summaries
from streams.importers.authors import display_names
from streams.importers.prose import without_shortcodes
from streams.importers.tables.search_console import search_events
from streams.importers.tables.sheets import HEADER_LINES, Row, Sheet, check_width
from streams.importers.values import (
    names_in,
    small_number,
    urls_in,
    written_group,
    written_id,
    written_json,
    written_time,
)

_ITEM_COLUMNS = {
    "id": "post_id|article_id|item_id",
    "title": "post_title|headline",
    "html": "content|body|post_content",
    "url": "link|permalink",
    "image": "image_url|featured_image",
    "language": "lang|locale",
    "type": "post_type",
    "labels": "tag|label|keywords",
    "collections": "series",
    "published_at": "date|post_date|publish_date|published_date|publication_date",
    "status": "post_status|state",
    "password": "post_password",
}
_FEEDBACK_COLUMNS = {
    "reader": "reader_?id|user|user_?id|visitor|visitor_?id",
    "item": "item_?id|article|article_?id|post_?id",
    "action": "event_?type",
    "value": "rating",
    "session": "session_?id",
    "at": "time|timestamp|date|created_at",
}
_SUMMARY_COLUMNS = ("summary", "excerpt", "post_excerpt")
_AUTHOR_COLUMNS = ("authors", "author_name", "author")
_LISTS = ("labels", "tags", "categories", "category", "collections", "collection", "contexts", "context")
_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(_LISTS, names_in),
    **dict.fromkeys(("at", "published_at", "expires_at"), written_time),
    **dict.fromkeys(("id", "item", "reader", "source"), written_id),
    "group": written_group,
    "links": urls_in,
    "extra": written_json,
    "value": small_number,
    "embedding": json.decode,
    "html": without_shortcodes,
}


def table_events(sheets: Iterable[Sheet], name: str) -> Iterator[Envelope]:
    """Every sheet of items or feedback, else the queries of a Search Console export."""
    others, found = [], False
    for sheet in sheets:
        head = list(islice(sheet.rows, HEADER_LINES))
        for place, header in enumerate(head, 1):
            if columns := _columns(header, sheet.name):
                rows = (row for row in chain(head[place:], sheet.rows) if row.cells != header.cells)
                yield from (_envelope(columns, row, f"{sheet.name}:{row.number}") for row in rows)
                found = True
                break
        else:
            others.append(Sheet(sheet.name, iter([*head, *sheet.rows])))
    if not found:
        yield from search_events(others, name)


def _columns(header: Row, name: str) -> list[str] | None:
    written = [re.sub(r"[\s-]+", "_", fold(cell)) for cell in header.cells]
    feedback, items = _renamed(written, _FEEDBACK_COLUMNS), _renamed(written, _ITEM_COLUMNS)
    if {"reader", "item"} <= {*feedback}:
        columns = feedback
    elif {"id", "url"} & {*items} and {"title", "text", "html", "labels", "tags", "event"} & {*items}:
        columns = items
    else:
        return None
    if twice := [column for column, count in Counter(columns).items() if column and count > 1]:
        raise UsageError(
            f"{name}:{header.number}: two columns mean {excerpt(twice[0])}; rename or remove one"
        )
    return columns


def _renamed(written: Sequence[str], synonyms: dict[str, str]) -> list[str]:
    """A synonym counts only where no column has the name itself."""
    free = {name: pattern for name, pattern in synonyms.items() if name not in written}
    return [next((name for name in free if re.fullmatch(free[name], cell)), cell) for cell in written]


def _envelope(columns: Sequence[str], row: Row, origin: str) -> Envelope:
    try:
        check_width(row.cells, len(columns))
    except ValueError as error:
        return Envelope(json.encode(row.cells), origin, fault=str(error))
    cells = {column: cell for column, cell in zip(columns, row.cells, strict=False) if column and cell}
    try:
        fields = {column: _value(column, cell) for column, cell in cells.items()}
        return posts.enveloped(_feedback(fields) if "reader" in columns else _item(fields, columns), origin)
    except ValueError as error:
        return Envelope(json.encode({"id": cells.get("url")} | cells), origin, fault=str(error))


def _value(column: str, cell: str) -> Any:
    try:
        return _READERS.get(column, str)(cell)
    except ValueError as error:
        raise ValueError(f"{column}: {error}") from None


def _feedback(fields: dict[str, Any]) -> dict[str, Any]:
    if fold(fields.get("event", "feedback")) not in ("feedback", "tag"):  # the column names the action
        fields.setdefault("action", fields.pop("event"))
    return {"event": "feedback", "action": RATE if "value" in fields else VIEW} | fields


def _item(fields: dict[str, Any], columns: Sequence[str]) -> dict[str, Any]:
    id = fields.pop("id", None) if "id" in columns else fields.get("url")
    for date in flagged_dates(fields).values():
        fields.setdefault("published_at", written_time(date))
    standing, status = standing_of(fields, "published_at" in fields), fields.get("status", "")
    if "published" in columns and "published" not in fields:  # a box that is not ticked, or no date yet
        standing = "hidden"
    if "status" in columns and standing != "hidden" and not status_meaning(status):
        raise ValueError(f"status: must be published, scheduled, draft or private; not {excerpt(status)}")
    fields |= _shown_fields(fields)
    return posts.post_event(id, standing, {n: value for n, value in fields.items() if not flag_name(n)})


def _shown_fields(cells: dict[str, Any]) -> dict[str, Any]:
    """A table may have several columns for one of these, and the first that is filled counts."""
    summary = next(filter(None, map(cells.get, _SUMMARY_COLUMNS)), "")
    byline = next(filter(None, map(cells.get, _AUTHOR_COLUMNS)), "")
    # Under the singular, a comma is a part of the name.
    authors = names_in(byline) if "authors" in cells else re.split(r"[|;\n]", byline)
    return dict.fromkeys(_SUMMARY_COLUMNS + _AUTHOR_COLUMNS) | {
        "summary": summaries.from_text(summary),
        "authors": display_names(authors),
    }
