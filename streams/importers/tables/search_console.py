"""Search Console's export of its performance report, as `search` events."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from msgspec import json

from recsys_core.catalogue.incoming import Envelope
from recsys_core.tags.searches import mean_position
from schemas.errors import UsageError
from schemas.spelling import fold
from streams.importers.tables.footers import note_left_out
from streams.importers.tables.misfits import misfit_cause
from streams.importers.tables.search_columns import (
    Column,
    Columns,
    ComparisonError,
    columns_of,
    names_queries,
)
from streams.importers.tables.search_filters import only_page
from streams.importers.tables.sheets import HEADER_LINES, Row, check_width
from streams.importers.values import small_number, whole_number

_SAMPLE_ROWS = 100
_TOTALS = ("total", "totals", "grand total", "sum")


class _Table(NamedTuple):
    name: str
    columns: Columns
    width: int
    named: bool  # whether its header says that it holds queries
    rows: list[Row]


def search_events(sheets: Mapping[str, list[Row]], name: str, notes: set[str]) -> Iterator[Envelope]:
    tables = [table for sheet, rows in sheets.items() if (table := _table_of_queries(sheet, rows))]
    if not tables:
        raise UsageError(f"{name}: {misfit_cause(sheets.values())}")
    table = max(tables, key=lambda table: table.named)
    if _ends_in_a_total(table):
        note_left_out([table.rows.pop()], table.name, notes)
    queries = [row.cell(table.columns["query"]) for row in table.rows]
    others = [rows for sheet, rows in sheets.items() if sheet != table.name]
    if unnamed := queries.count(""):
        notes.add(f"Left out of {table.name}, as they name no query: {unnamed:,} of its rows.")
    rows = [row for row, query in zip(table.rows, queries, strict=True) if query]
    return _events(table._replace(rows=rows), only_page(others, queries, name))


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


def _events(table: _Table, page: str | None) -> Iterator[Envelope]:
    """Rows that differ only by a date or device are added up, since a later event replaces an earlier one."""
    grouped: defaultdict[tuple[str, str | None], list[tuple[int, dict[str, Any]]]] = defaultdict(list)
    for row in table.rows:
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


def _ends_in_a_total(table: _Table) -> bool:
    """In any language, its figures are the sums of those above. Queries are in lower case."""
    if not table.rows:
        return False
    label = table.rows[-1].cell(table.columns["query"])
    capital = label != label.lower()
    if capital and fold(label).rstrip(":") in _TOTALS:
        return True
    places = [place for kind, place in table.columns.items() if kind in ("clicks", "impressions")]
    try:
        figures = [[whole_number(row.cell(place)) or 0 for row in table.rows] for place in places]
    except ValueError:
        return False
    if len(table.rows) < 3 or any(sum(above) != last for *above, last in figures):
        return False
    caseless = label == label.upper()
    return capital or (caseless and all(last for *_, last in figures))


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
        "sum_position": whole_number,
    }
    fields: dict[str, Any] = {}
    for name, read in readers.items():
        place = table.columns.get(name, len(cells))
        try:
            fields[name] = read(cells[place] if place < len(cells) else "")
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    if fields["position"] is None and fields["sum_position"] is not None and fields["impressions"]:
        fields["position"] = fields["sum_position"] / fields["impressions"] + 1
    return fields
