"""The filters of a Search Console export. One for a page must not replace the rows for the whole site."""

from collections.abc import Collection, Iterable

from schemas.errors import UsageError
from schemas.spelling import fold
from streams.importers.tables.search_columns import column_kind
from streams.importers.tables.sheets import Row


def only_page(sheets: Iterable[list[Row]], queries: Collection[str], name: str) -> str | None:
    """The page to which the export is filtered, from its sheets other than that of the queries."""
    pages: set[str] = set()
    filters = []
    for _, *rows in filter(None, sheets):
        links = [
            cells[0].partition("#")[0] for _, cells in rows if cells[0].startswith(("http://", "https://"))
        ]
        if len(links) == len(rows):
            pages.update(links)
        else:
            filters += [cells for _, cells in rows if len(cells) == 2]
    if not pages or not any(_is_for_pages(label, value, pages, queries) for label, value in filters):
        return None
    if len(pages) > 1:
        raise UsageError(
            f"{name}: it is filtered to {len(pages):,} pages; export one page, or the whole site"
        )
    return pages.pop()


def _is_for_pages(label: str, value: str, pages: Collection[str], queries: Collection[str]) -> bool:
    if (kind := column_kind(label)) in ("url", "query"):
        return kind == "url"
    # In another language, only what was found can tell.
    part = fold(value.removeprefix("+"))
    in_pages = value.startswith(("+", "http")) and all(part in fold(page) for page in pages)
    return in_pages and not all(part in fold(query) for query in queries if query)
