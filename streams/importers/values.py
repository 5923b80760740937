"""Numbers, times and lists as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial

from dateutil import parser, tz
from msgspec import json

from schemas import limits
from schemas.errors import excerpt
from schemas.times import HOUR, parse_time

_NOTHING = ("", "-", "~", "–")
# Arabic separators, apostrophes, and the marks that set the direction of text.
_SIGNS = str.maketrans(
    {"٬": " ", "٫": ".", "'": " ", "’": " ", "\u200e": None, "\u200f": None, "\u061c": None}
)
_WHOLE = re.compile(r"(\d{1,15}|\d{1,3}([., ])(?:\d{2,3}\2){0,4}\d{3})(?:[.,]0{1,2})?")
_DECIMAL = re.compile(r"(?:\d{1,15}(?:[.,]\d+)?|[.,]\d+)(?:[Ee][+-]?\d\d?)?")
# The year first, or the month by name.
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_ONE_WAY = re.compile(rf"\d{{4}}[-/.](0?[1-9]|1[0-2])[-/.]\d|(?=.*{_MONTH})(?:.*[ ,./]|[^:]*-)?\d{{4}}\b")
# RFC 822 has the year in two digits, between the month and the time.
_SHORT_YEAR = re.compile(r"^((?:[A-Za-z]{3}, *)?\d\d? [A-Za-z]{3} )(\d\d)(?= \d\d?:)")
# dateutil reads GMT+2 as POSIX does, with the sign reversed. A name after an offset adds nothing.
_OFFSET = re.compile(r" *(?:GMT|UTC?|(?<![A-Z])) *([+-]\d\d?(?::?\d\d)?)(?: +[A-Z]{3,5}| *\(.*\))?$")
# Hours east of Greenwich. IST, BST, AST and others have several meanings.
_ZONES = {
    "UT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3,
    "WAT": 1, "CAT": 2, "SAST": 2, "EAT": 3, "PKT": 5, "ICT": 7, "WIB": 7, "HKT": 8, "SGT": 8, "JST": 9,
    "KST": 9, "AWST": 8, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
    "BRT": -3, "EST": -5, "EDT": -4, "MDT": -6, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10,
}  # fmt: skip
# Elsewhere, these are also in China, Cuba, Malaysia and the Philippines.
_RFC_822_ZONES = _ZONES | {"CST": -6, "CDT": -5, "MST": -7, "PST": -8}
_TIME_CHARS = 100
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


def written_time(text: str, *, rfc822: bool = False) -> str:
    """In RFC 3339 where it can be read in only one way. Any other is left for the event to refuse.

    `rfc822` is for formats that prescribe it, such as RSS: there, CST is Chicago's time.
    """
    with suppress(ValueError):
        parse_time(text)
        return text
    if len(text) > _TIME_CHARS:
        return text
    plain = " ".join(text.split())
    plain = re.sub(r"^(\d\d?)\.(\d\d?)\.(\d{4})\b", r"\3-\2-\1", plain)  # with dots, the day comes first
    plain = _SHORT_YEAR.sub(lambda found: found[1] + ("20" if found[2] < "50" else "19") + found[2], plain)
    if clock := re.search(r"\d:\d\d", plain):
        plain = plain[: clock.end()] + _OFFSET.sub(r" \1", plain[clock.end() :])
    if _ONE_WAY.match(plain) and not re.search(r":\d\d.*[A-Z]{3}[+-]\d", plain):
        zone = partial(_zone, _RFC_822_ZONES if rfc822 else _ZONES)
        with suppress(ValueError, OverflowError):
            # With two defaults, a missing day or year shows as a difference.
            first, second = (parser.parse(plain, default=day, tzinfos=zone) for day in _DEFAULT_DAYS)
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


def _zone(hours: Mapping[str, float], name: str | None, offset: int | None) -> tz.tzoffset | None:
    if name and offset is None:
        if name not in hours:
            raise ValueError
        offset = round(hours[name] * HOUR)
    return None if offset is None else tz.tzoffset(name, offset)


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).translate(_SIGNS).strip()
