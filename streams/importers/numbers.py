"""Numbers as spreadsheets write them in any language."""

import re
import unicodedata

from schemas.errors import excerpt

_NOTHING = ("", "-", "~", "–")
# Arabic separators, apostrophes, and the marks that set the direction of text.
_SIGNS = str.maketrans(
    {"٬": " ", "٫": ".", "'": " ", "’": " ", "\u200e": None, "\u200f": None, "\u061c": None}
)
_WHOLE = re.compile(r"(\d{1,15}|\d{1,3}([., ])(?:\d{2,3}\2){0,4}\d{3})(?:[.,]0{1,2})?")
_DECIMAL = re.compile(r"(?:\d{1,15}(?:[.,]\d+)?|[.,]\d+)(?:[Ee][+-]?\d\d?)?")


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


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).translate(_SIGNS).strip()
