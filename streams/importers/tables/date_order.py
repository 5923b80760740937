"""Whether 01/02/2025 is in January or in February. Only its whole column can tell."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from tempfile import SpooledTemporaryFile

from msgspec import json

from schemas import limits
from streams.importers.tables.sheets import Row

_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})\b")
_MONTHS = 12
_DAY_FIRST, _MONTH_FIRST = r"\4-\3-\1", r"\4-\1-\3"


def with_years_first(
    rows: Iterable[Row], columns: Mapping[int, str], name: str, notes: set[str]
) -> Iterator[Row]:
    """Dates that stay in doubt are left as written, for the event to refuse."""
    rows = iter(rows)
    for row in rows:
        if any(_YEAR_LAST.match(row.cell(place)) for place in columns):
            yield from _reordered(chain([row], rows), columns, name, notes)
        else:
            yield row


def _reordered(rows: Iterable[Row], columns: Mapping[int, str], name: str, notes: set[str]) -> Iterator[Row]:
    """The rows wait on disk, since a pipe can be read only once and a table can be larger than memory."""
    proofs: defaultdict[int, dict[str, str]] = defaultdict(dict)
    with SpooledTemporaryFile(limits.MIB) as waiting:
        for row in rows:
            waiting.write(json.encode(row) + b"\n")
            for place in columns:
                if date := _YEAR_LAST.match(row.cell(place)):
                    order = _proven_order(int(date[1]), int(date[3]))
                    if order or date[2] != ".":  # with dots, the day comes first unless one says otherwise
                        proofs[place].setdefault(order, f"{date[0]} in line {row.number}")
        orders = {}
        for place, found in proofs.items():
            found.pop("", None)
            if len(found) == 1:
                orders[place] = next(iter(found))
            else:
                notes.add(_doubt(name, columns[place], found.values()))
        waiting.seek(0)
        for line in waiting:
            row = Row(*json.decode(line))
            for place, order in orders.items():
                if date := _YEAR_LAST.match(row.cell(place)):
                    row.cells[place] = date.expand(order) + date.string[date.end() :]
            yield row


def _proven_order(first: int, second: int) -> str:
    if not 0 < min(first, second) <= _MONTHS < max(first, second) <= 31:
        return ""
    return _DAY_FIRST if first > second else _MONTH_FIRST


def _doubt(name: str, column: str, proofs: Iterable[str]) -> str:
    both = " and ".join(proofs)
    cause = f"it has both {both}" if both else "none of its days is above 12"
    return (
        f"{name}: the column {column} does not tell whether the day or the month comes first, as {cause}. "
        "Write its dates as 2025-03-01."
    )
