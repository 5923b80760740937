"""Why a file holds no table that can be imported."""

import re
from collections.abc import Collection

from schemas.errors import excerpt
from schemas.spelling import fold
from streams.importers.tables.search_columns import column_kind
from streams.importers.tables.sheets import HEADER_LINES, Row

_PAGE = re.compile(r"page|path|url|title|label|name|item|article|post|seite|página")
_TOTAL = re.compile(r"views\b|visit(or)?s|users|sessions|hits|uniques|aufrufe|besuche|vues|vistas")


def misfit_cause(sheets: Collection[list[Row]]) -> str:
    if not any(sheets):
        return "it is empty" if sheets else "it holds no CSV file"
    heads = [row.cells for rows in sheets for row in rows[:HEADER_LINES]]
    if any({"clicks", "impressions"} <= {*map(column_kind, cells)} for cells in heads):
        return (
            "it has clicks and impressions, but no queries. From Search Console's Performance report, "
            "import the whole zip or Queries.csv."
        )
    if any(map(_names_page_totals, heads)):
        return (
            "it holds totals for each page, which cannot be imported, as they do not tell who read what. "
            "A table of feedback has a row for each view, with the columns reader and item."
        )
    header = max(heads, key=len)
    return (
        f"its columns are {', '.join(map(excerpt, header[:8]))}{', ...' * (len(header) > 8)}. "
        "A table of items needs id or url, and title, text, html or tags. One of feedback needs reader and "
        "item, and one of searches needs query, and clicks or impressions."
    )


def _names_page_totals(header: list[str]) -> bool:
    names = [fold(cell) for cell in header if len(cell) < 80]
    totals = {name for name in names if _TOTAL.search(name)}
    return bool(totals) and any(_PAGE.search(name) for name in names if name not in totals)
