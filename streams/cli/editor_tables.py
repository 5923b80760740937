"""Items and reports as people read them, on a terminal or in a spreadsheet."""

import csv
import io
import sys
import unicodedata
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel

from schemas.reports import ClickReport, FlowReport, LinkReport, Orphan, Report, ViewReport
from schemas.results import ItemDetails
from streams.cli.tables import show_fields, show_table
from streams.cli.terminal import out, printable

_TITLES = {
    "steps": "Visits by how many pages they reached",
    "days": "Visits that went on to a second page, by day",
    "kinds": "By kind of list",
    "items": "By item",
    "unlisted": "Items that no list shows among its first ten",
    "split": "The split, with 95% confidence intervals",
    "queries": "Queries most in demand, with the nearest article",
    "labels": "Labels most in demand",
    "poorly_placed": "Queries often shown, and past the first page of results",
    "unanswered": "Queries that no article answers",
    "orphans": "Articles that nothing links to, and the related ones that should",
}
_VIEW_TITLES = {"days": "By day", "items": "The most viewed items"}
_RATES = {"rate", "onward_rate", "low", "high"}


class _MissingLink(BaseModel):
    """A spreadsheet has a row for each link to add."""

    id: str
    title: str | None
    url: str | None
    from_id: str | None = None
    from_title: str | None = None
    from_url: str | None = None
    from_score: float | None = None


def show_item(item: ItemDetails) -> None:
    fields = item.model_dump(exclude={"text", "labels", "searches", "pending"})
    show_fields(
        (_heading(name), ", ".join(value) if isinstance(value, list) else value)
        for name, value in ({"id": item.id} | fields).items()
        if value
    )
    if item.labels:
        out.print()
        rows = (
            (label.label, ", ".join(label.sources), str(label.votes or ""), "yes" if label.active else "no")
            for label in item.labels
        )
        show_table(("Label", "From", "Votes", "Active"), rows)
    if item.searches:
        out.print()
        show_table(("Related searches",), ([query] for query in item.searches))


def show_report(report: Report) -> None:
    if isinstance(report, FlowReport | ViewReport | ClickReport):
        out.print(f"From {report.since or 'the first visit'} to {report.until or 'the last'}.")
    if isinstance(report, ViewReport) and report.views:
        out.print(f"Views: {report.views:,}. Finishes: {report.finishes:,}. Finish rate: {report.rate:.1%}.")
    if isinstance(report, LinkReport):
        _show_links(report)
        return
    titles = _VIEW_TITLES if isinstance(report, ViewReport) else _TITLES
    for name, row_type, rows in _tables(report):
        if name == "split" and not rows:
            continue
        out.print(f"\n{titles[name]}", style="bold")
        if not rows:
            out.print("None.")
            continue
        columns = list(row_type.model_fields)
        numbers = {_heading(c) for c in columns if any(isinstance(row[c], int | float) for row in rows)}
        show_table(
            [*map(_heading, columns)], ([_cell(*entry) for entry in row.items()] for row in rows), numbers
        )
        if name == "unlisted" and isinstance(report, ClickReport):
            _show_how_many_more(report.unlisted_count - len(rows))
        if name == "items" and isinstance(report, ViewReport):
            _show_how_many_more(report.item_count - len(rows))
    for note in report.notes if isinstance(report, ViewReport | ClickReport) else ():
        out.print(f"\n{printable(note)}")


def _show_links(report: LinkReport) -> None:
    out.print(_TITLES["orphans"] if report.orphans else "No article lacks a link to it.", style="bold")
    for orphan in report.orphans:
        out.print(printable(f"{orphan.title or orphan.id}  {orphan.url or '(no url)'}"), style="bold")
        for source in orphan.link_from:
            out.print(printable(f"  from {source.title or source.id}  {source.url or ''}".rstrip()))
    _show_how_many_more(report.orphan_count - len(report.orphans))
    for note in report.notes:
        out.print(f"\n{note}")


def _show_how_many_more(count: int) -> None:
    if count:
        out.print(f"... and {count:,} more.")


def print_csv(report: Report) -> None:
    """All tables under one header; the first column tells them apart."""
    tables, text = list(_tables(report)), io.StringIO()
    columns = dict.fromkeys(column for _, row_type, _ in tables for column in row_type.model_fields)
    writer = csv.DictWriter(text, ["table", *columns], quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for name, _, rows in tables:
        writer.writerows(
            {"table": name} | {column: _inert(cell) for column, cell in row.items()} for row in rows
        )
    sys.stdout.buffer.write(text.getvalue().encode())
    sys.stdout.buffer.flush()


def _tables(report: Report) -> Iterator[tuple[str, type[BaseModel], list[dict[str, Any]]]]:
    if isinstance(report, LinkReport):
        yield (
            "orphans",
            _MissingLink,
            [dict(row) for orphan in report.orphans for row in _missing_links(orphan)],
        )
        return
    for name, field in type(report).model_fields.items():
        if name in _TITLES:
            yield name, get_args(field.annotation)[0], [dict(row) for row in getattr(report, name)]


def _missing_links(orphan: Orphan) -> list[_MissingLink]:
    own = _MissingLink(id=orphan.id, title=orphan.title, url=orphan.url)
    sources = ({f"from_{name}": value for name, value in source} for source in orphan.link_from)
    return [own.model_copy(update=source) for source in sources] or [own]


def _heading(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _cell(column: str, value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return format(value, ".1%" if column in _RATES else ",.1f" if isinstance(value, float) else ",")


def _inert(cell: object) -> object:
    """Visitors choose the queries, so a spreadsheet must not take one for a formula."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return (
        f"'{text}" if unicodedata.normalize("NFKC", text).lstrip().startswith(("=", "+", "-", "@")) else text
    )
