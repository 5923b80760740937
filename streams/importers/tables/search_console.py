"""Search Console's export of its performance report, as `search` events."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from msgspec import json

from recsys_core.catalogue.incoming import Envelope
from recsys_core.tags.searches import mean_position
from schemas.errors import UsageError
from schemas.spelling import fold
from streams.importers.tables.search_columns import (
    Column,
    Columns,
    ComparisonError,
    columns_of,
    names_queries,
)
from streams.importers.tables.sheets import HEADER_LINES, Row, Sheet, check_width
from streams.importers.values import small_number, whole_number

_SAMPLE_ROWS = 100
_TOTALS = ("total", "totals", "grand total", "sum")


class _Table(NamedTuple):
    name: str
    columns: Columns
    width: int
    named: bool  # whether its header says that it holds queries
    rows: list[Row]


def search_events(sheets: Iterable[Sheet], name: str) -> Iterator[Envelope]:
    contents = {sheet.name: list(sheet.rows) for sheet in sheets}
    tables = [table for sheet, rows in contents.items() if (table := _table_of_queries(sheet, rows))]
    if not tables:
        raise UsageError(
            f"{name}: not a Search Console export of queries, nor a table of items (with the columns id and "
            "title) or of feedback (reader and item). From Search Console, export the Performance report."
        )
    return _events(max(tables, key=lambda table: table.named), _only_page(contents.values(), name))


def _table_of_queries(name: str, rows: list[Row]) -> _Table | None:
    for place, header in enumerate(rows[:HEADER_LINES], 1):
        try:
            columns = columns_of(header.cells, rows[place : place + _SAMPLE_ROWS])
        except ComparisonError:
            raise UsageError(
                f"{name}: it compares two periods or filters; export it with Compare off"
            ) from None
        if columns:
            return _Table(
                name,
                columns,
                len(header.cells),
                names_queries(header.cells),
                [row for row in rows[place:] if row.cells != header.cells],
            )
    return None


def _only_page(sheets: Iterable[list[Row]], name: str) -> str | None:
    """An export that is filtered to one page must not replace the rows for the whole site."""
    pages: set[str] = set()
    filters = []
    for _, *rows in filter(None, sheets):
        links = [
            cells[0].partition("#")[0] for _, cells in rows if cells[0].startswith(("http://", "https://"))
        ]
        pages.update(links if len(links) == len(rows) else ())
        filters += [cells[1] for _, cells in rows if len(cells) == 2 and cells[1].startswith(("+", "http"))]
    if not pages or not any(all(part.removeprefix("+") in page for page in pages) for part in filters):
        return None
    if len(pages) > 1:
        raise UsageError(
            f"{name}: it is filtered to {len(pages):,} pages; export one page, or the whole site"
        )
    return pages.pop()


def _events(table: _Table, page: str | None) -> Iterator[Envelope]:
    """Rows that differ only by a date or device are added up, since a later event replaces an earlier one."""
    grouped: defaultdict[tuple[str, str | None], list[tuple[int, dict[str, Any]]]] = defaultdict(list)
    for row in _without_total(table):
        try:
            fields = _fields(table, row.cells)
            grouped[fold(fields["query"]), fields["url"] or page].append((row.number, fields))
        except ValueError as error:
            yield Envelope(json.encode(row.cells), f"{table.name}:{row.number}", fault=str(error))
    for (_, url), rows in grouped.items():
        (number, first), parts = rows[0], [fields for _, fields in rows]
        event = {
            "event": "search",
            "query": first["query"],
            "url": url,
            "clicks": sum(part["clicks"] or 0 for part in parts),
            "impressions": sum(part["impressions"] or 0 for part in parts),
            "position": mean_position((part["position"], part["impressions"]) for part in parts),
        }
        yield Envelope(json.encode(event), f"{table.name}:{number}")


def _without_total(table: _Table) -> list[Row]:
    """A last row that someone added below the data."""
    last = table.rows[-1].cells if table.rows else []
    is_total = bool(last) and fold(last[0]).rstrip(":") in _TOTALS and last[0] != last[0].lower()
    return table.rows[:-1] if is_total else table.rows


def _fields(table: _Table, cells: list[str]) -> dict[str, Any]:
    check_width(cells, table.width)
    if len(cells) <= min(place for name, place in table.columns.items() if name in ("clicks", "impressions")):
        raise ValueError("has neither clicks nor impressions")
    readers: dict[Column, Any] = {
        "query": str,
        "url": str,
        "clicks": whole_number,
        "impressions": whole_number,
        "position": small_number,
    }
    fields: dict[str, Any] = {}
    for name, read in readers.items():
        place = table.columns.get(name, len(cells))
        try:
            fields[name] = read(cells[place] if place < len(cells) else "")
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return fields
