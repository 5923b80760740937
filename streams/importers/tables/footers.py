"""Totals and remarks among a table's rows. They are told by their shape, so their language does not count."""

import re
from collections.abc import Collection, Iterable, Iterator

from schemas.errors import excerpt, some_of
from streams.importers.tables.sheets import Row

_LETTER = re.compile(r"[^\W\d_]")
_SHAPES = re.compile(r"(?P<number>[\d.,]+)|(?P<path>\S*/\S*)|(?P<code>[a-z]+|\S*[\d_.-]\S*)|(?P<word>\S+)")
_MOST_TOTALS = 10  # in a row; more are the table itself


def note_left_out(rows: Iterable[Row], name: str, notes: set[str]) -> None:
    if places := [f"line {row.number}: {excerpt(_first(row))}" for row in rows]:
        notes.add(f"Left out of {name}, as totals or remarks: {some_of(places)}.")


def without_footers(
    rows: Iterable[Row], key: int, telling: Collection[int], name: str, notes: set[str]
) -> Iterator[Row]:
    """`key` is the place of the id. In the places `telling`, a number may be meant, as in the title 1984."""
    above, left_out, doubtful = _Above(key, telling), list[Row](), list[Row]()
    for row in rows:
        is_footer = above.is_footer(row)
        if is_footer and not above.is_whole(row):
            left_out.append(Row(row.number, [_first(row)[:100]]))
        elif is_footer and len(doubtful) < _MOST_TOTALS:
            doubtful.append(row)
        else:  # the table goes on, and rows with ids like this one's were a part of it
            for one in (*doubtful, row):
                if _shape(one.cell(key)) == _shape(row.cell(key)):
                    above.add(one)
                    yield one
                else:
                    left_out.append(one)
            doubtful = []
    note_left_out(sorted(left_out + doubtful, key=lambda row: row.number), name, notes)


class _Above:
    """What the rows so far are like."""

    def __init__(self, key: int, telling: Collection[int]) -> None:
        self._key, self._telling = key, telling
        self._id_shapes: set[str] = set()
        self._count = self._fewest_cells = 0
        self._last = Row(0, [])
        self._next_line = 2  # below the header
        self._apart = self._is_spaced = False

    def add(self, row: Row) -> None:
        filled = len(row.cells) - row.cells.count("")
        self._fewest_cells = min(self._fewest_cells or filled, filled)
        self._id_shapes.add(_shape(row.cell(self._key)))
        self._count += 1
        self._last, self._is_spaced, self._apart = row, self._apart, False

    def is_whole(self, row: Row) -> bool:
        """Whether it has all that an item or an action needs."""
        id = row.cell(self._key)
        return bool(id) and not id.endswith(":") and any(map(row.cell, self._telling))

    def is_footer(self, row: Row) -> bool:
        """Call it once for each row, in order."""
        self._apart |= row.number > self._next_line
        self._next_line = row.number + 1 + sum(cell.count("\n") for cell in row.cells)
        label, id = _first(row), row.cell(self._key)
        if (shape := _shape(label)) in ("number", "path"):
            return False
        start = row.cells.index(label) + 1
        rest = {place: cell for place, cell in enumerate(row.cells[start:], start) if cell}
        unusual = _shape(id) not in self._id_shapes
        if len(rest) == 1 and self._counts_the_rows(*next(iter(rest.items())), unusual):
            return True
        if not unusual:
            return False
        # Some programs put an empty line after every row.
        apart = self._apart and self._count > 0 and not self._is_spaced
        if any(map(_LETTER.search, rest.values())):  # Exported by,Ann Lee
            return len(rest) == 1 and label == id and (label.endswith(":") or (apart and shape == "phrase"))
        if shape == "code" or not (id or rest):  # an item without a title, or without an id
            return apart and not (shape == "code" and rest.keys() & self._telling)
        shorter = 1 + len(rest) < self._fewest_cells
        if id and id != label:  # a title, and then a number as its id
            return shorter or self._id_shapes == {"path"}
        return apart or shorter or label.endswith(":") or not id or not rest.keys() & self._telling

    def _counts_the_rows(self, place: int, cell: str, unusual: bool) -> bool:
        number, _, unit = cell.partition(" ")
        if self._count < 2 or number != str(self._count):
            return False
        above = self._last.cell(place)
        if unit:  # Total,2 articles
            return unusual and " " not in unit
        return unusual or bool(_LETTER.search(above)) or (place == self._key and cell == above)


def _first(row: Row) -> str:
    return next(filter(None, row.cells))


def _shape(cell: str) -> str:
    found = _SHAPES.fullmatch(cell[:100])
    return str(found.lastgroup) if found else "phrase" if cell else "empty"
