"""A table with one item, or one reader's action, in each row."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from msgspec import json

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import excerpt
from schemas.flags import flag_name, flagged_dates, standing_of, status_meaning
from schemas.reader_events import RATE, VIEW
from schemas.spelling import fold
from streams.importers import posts, summaries
from streams.importers.authors import display_names
from streams.importers.prose import without_shortcodes
from streams.importers.tables.actions import with_actions_checked
from streams.importers.tables.columns import columns_named
from streams.importers.tables.date_order import with_years_first
from streams.importers.tables.footers import without_footers
from streams.importers.tables.restrictions import Restrictions
from streams.importers.tables.search_console import search_events
from streams.importers.tables.sheets import HEADER_LINES, Row, Sheet, check_width
from streams.importers.tables.substack import is_substack, substack_columns, substack_rows
from streams.importers.values import (
    names_in,
    small_number,
    urls_in,
    written_group,
    written_id,
    written_json,
    written_time,
)

_TIMES = ("at", "published_at", "expires_at")
_TELLING = ("title", "text", "html", "labels", "tags", "item")
_SUMMARY_COLUMNS = ("summary", "excerpt", "post_excerpt")
_AUTHOR_COLUMNS = ("authors", "author_name", "author")
_LISTS = ("labels", "tags", "categories", "category", "collections", "collection", "contexts", "context")
_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(_LISTS, names_in),
    **dict.fromkeys(_TIMES, written_time),
    **dict.fromkeys(("id", "item", "reader", "source"), written_id),
    "group": written_group,
    "links": urls_in,
    "extra": written_json,
    "value": small_number,
    "embedding": json.decode,
    "html": without_shortcodes,
}


def table_events(sheets: Iterable[Sheet], name: str, notes: set[str]) -> Iterator[Envelope]:
    """Every sheet of items or feedback, else the queries of a Search Console export."""
    others, found = {}, False
    for sheet in sheets:
        head = list(islice(sheet.rows, HEADER_LINES))
        for place, header in enumerate(head, 1):
            if columns := columns_named(header, sheet.name):
                rows = (row for row in chain(head[place:], sheet.rows) if row.cells != header.cells)
                yield from _sheet_events(sheet, columns, rows, notes)
                found = True
                break
        else:
            if not found:
                others[sheet.name] = [*head, *sheet.rows]
    if not found:
        yield from search_events(others, name, notes)


def _sheet_events(
    sheet: Sheet, columns: list[str], rows: Iterable[Row], notes: set[str]
) -> Iterator[Envelope]:
    key = next(columns.index(column) for column in ("reader", "id", "url") if column in columns)
    telling = {place for place, column in enumerate(columns) if column in _TELLING or flag_name(column)}
    rows = without_footers(rows, key, telling, sheet.name, notes)
    times = {
        place: column
        for place, column in enumerate(columns)
        if column in _TIMES or flag_name(column) in ("published", "publish")
    }
    rows = with_years_first(rows, times, sheet.name, notes)
    if "reader" in columns:
        rows = with_actions_checked(rows, columns, sheet.name, notes)
    elif is_substack(columns):
        rows, columns = substack_rows(rows, columns, sheet, notes), substack_columns(columns)
    restrictions = Restrictions(columns, sheet.name, notes)
    return (_envelope(columns, row, f"{sheet.name}:{row.number}", restrictions) for row in rows)


def _envelope(columns: Sequence[str], row: Row, origin: str, restrictions: Restrictions) -> Envelope:
    try:
        check_width(row.cells, len(columns))
    except ValueError as error:
        return Envelope(json.encode(row.cells), origin, fault=str(error))
    cells = {column: cell for column, cell in zip(columns, row.cells, strict=False) if column and cell}
    try:
        fields = {column: _value(column, cell) for column, cell in cells.items()}
        event = _feedback(fields) if "reader" in columns else _item(fields, columns, restrictions)
        return posts.enveloped(event, origin)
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


def _item(fields: dict[str, Any], columns: Sequence[str], restrictions: Restrictions) -> dict[str, Any]:
    id = fields.pop("id", None) if "id" in columns else fields.get("url")
    for date in flagged_dates(fields).values():
        fields.setdefault("published_at", written_time(date))
    standing, status = standing_of(fields, "published_at" in fields), fields.get("status", "")
    if any(flag_name(column) == "published" and column not in fields for column in columns):
        standing = "hidden"  # a box that is not ticked, or no date yet
    if "status" in columns and standing != "hidden" and not status_meaning(status):
        raise ValueError(f"status: must be published, scheduled, draft or private; not {excerpt(status)}")
    if (
        standing == "public"
        and not fields.keys() & {"context", "contexts"}
        and fields.get("event") != "unpublish"
    ):
        restrictions.check(fields)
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
