"""Substack's export: `posts.csv`, with each body in `posts/NUMBER.SLUG.html`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from schemas import limits
from schemas.errors import some_of
from streams.importers.tables.sheets import Row, Sheet

_COLUMNS = {"id", "is_published", "audience", "email_sent_at", "subtitle"}
_HEADER_BYTES = 1_000
_POST_ID = re.compile(r"\d+\.([\w%-]+)")


def substack_table(folder: Path) -> Path | None:
    """Taken for a built site, an unpacked export would show its drafts and paid posts."""
    table = folder / "posts.csv"
    with suppress(OSError), table.open("rb") as file:
        return table if b"email_sent_at" in file.readline(_HEADER_BYTES) else None
    return None


def is_substack(columns: Sequence[str]) -> bool:
    """One to which someone has added bodies or urls is a table like any other."""
    return {*columns} >= _COLUMNS and not {"html", "text", "url", "summary"} & {*columns}


def substack_columns(columns: Sequence[str]) -> list[str]:
    return ["url", "html", *("summary" if column == "subtitle" else column for column in columns)]


def substack_rows(
    rows: Iterable[Row], columns: Sequence[str], sheet: Sheet, notes: set[str]
) -> Iterator[Row]:
    """Each with its url and its body in front."""
    missing = []
    for row in rows:
        url, body = "", None
        if post := _POST_ID.fullmatch(row.cell(columns.index("id"))):
            url, body = f"/p/{post[1]}", sheet.beside(f"posts/{post[0]}.html", limits.EVENT_BYTES + 1)
            if body is None and row.cell(columns.index("is_published")).lower() == "true":
                missing.append(post[0])
        yield Row(row.number, [url, (body or b"").decode(errors="replace"), *row.cells])
    if missing:
        notes.add(f"Without a body, as posts/ beside {sheet.name} has no file for them: {some_of(missing)}.")
