"""Numbers, times and lists as people and spreadsheets write them."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime

from dateutil import parser, tz
from msgspec import json

from schemas import limits
from schemas.errors import excerpt
from schemas.times import parse_time

_NOTHING = ("", "-", "~", "–")
# Arabic separators, apostrophes, and the marks that set the direction of text.
_SIGNS = str.maketrans(
    {"٬": " ", "٫": ".", "'": " ", "’": " ", "\u200e": None, "\u200f": None, "\u061c": None}
)
_WHOLE = re.compile(r"(\d{1,15}|\d{1,3}([., ])(?:\d{2,3}\2){0,4}\d{3})(?:[.,]0{1,2})?")
_DECIMAL = re.compile(r"(?:\d{1,15}(?:[.,]\d+)?|[.,]\d+)(?:[Ee][+-]?\d\d?)?")
# The year first, or the month by name.
_ONE_WAY = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d|.*[A-Za-z]{3}.*\b\d{4}\b")
_DEFAULT_DAYS = datetime(2000, 1, 1), datetime(2004, 3, 3)  # noqa: DTZ001 - the settings give the zone


def whole_number(cell: str) -> int | None:
    """A count has no decimals, so 1.234 and 1,234 are the same."""
    if (text := _plain(cell)) in _NOTHING:
        return None
    if not (found := _WHOLE.fullmatch(text)):
        raise ValueError(f"{excerpt(cell)} is not a whole number")
    return int(re.sub(r"\D", "", found[1]))


def small_number(cell: str) -> float | None:
    """One that stays below a thousand, so a comma can only be the decimal mark."""
    if (text := _plain(cell)) in _NOTHING:
        return None
    if not _DECIMAL.fullmatch(text):
        raise ValueError(f"{excerpt(cell)} is not a number")
    return float(text.replace(",", "."))


def written_id(cell: str) -> str:
    """A column of numbers with a gap in it is often saved as 101.0."""
    if re.fullmatch(r"\d[.,]\d+E\+\d\d", cell):
        raise ValueError(f"a spreadsheet has rounded it to {cell}; format the column as text")
    return cell.removesuffix(".0") if re.fullmatch(r"\d+\.0", cell) else cell


def written_group(cell: str) -> object:
    """One that was rounded could join other stories. As a list, the event ignores and counts it."""
    try:
        return written_id(cell)
    except ValueError:
        return [cell]


def written_json(cell: str) -> object:
    """What is not JSON stays a text, which the event ignores and counts."""
    try:
        return json.decode(cell) if len(cell) <= limits.LINE_CHARS else cell
    except (ValueError, RecursionError):
        return cell


def written_time(text: str) -> str:
    """In RFC 3339 where it can be read in only one way. Any other is left for the event to refuse."""
    with suppress(ValueError):
        parse_time(text)
        return text
    text = re.sub(r"^(\d\d?)\.(\d\d?)\.(\d{4})\b", r"\3-\2-\1", text)  # with dots, the day comes first
    if len(text) < 60 and _ONE_WAY.match(text):
        with suppress(ValueError, OverflowError):
            # With two defaults, a missing day or year shows as a difference.
            first, second = (parser.parse(text, default=day, tzinfos=_zone) for day in _DEFAULT_DAYS)
            return first.isoformat() if first == second else text
    return text


def names_in(text: str) -> list[str]:
    """A list in one cell. The rarer separator wins, so that a name may hold a comma."""
    if text.startswith("[") and text.endswith("]"):
        with suppress(ValueError):
            return json.decode(text, type=list[str])
        return [name.strip(" '\"") for name in text[1:-1].split(",")]
    return text.split(next((mark for mark in "|\n;" if mark in text), ","))


def urls_in(text: str) -> list[str]:
    """A list in one cell. A url may hold a comma, so one counts only before a space or another url."""
    return names_in(text) if text.startswith("[") else re.split(r"[,;]?[|\s]+|[,;](?=/|https?:)", text)


def _zone(name: str | None, offset: int | None) -> tz.tzoffset | None:
    if name and offset is None:
        raise ValueError  # CST is in Chicago, Havana and Shanghai
    return None if offset is None else tz.tzoffset(name, offset)


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).translate(_SIGNS).strip()
