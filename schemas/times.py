"""Times as producers write them."""

import re
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated

from pydantic import PlainValidator, WithJsonSchema

from schemas.errors import excerpt

HOUR, DAY = 3_600, 86_400
_MILLISECONDS_FROM = 1e11
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EARLIEST, _LATEST = -62_135_596_800, 253_402_300_799  # the years 1 and 9999

# Unix seconds, or a local time that keeps following the `timezone` setting.
Moment = float | datetime


def parse_time(value: object) -> Moment | None:
    try:
        if isinstance(value, str):
            return _from_text(value.strip())
        if isinstance(value, int | float) and not isinstance(value, bool):
            return _from_number(value)
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"{excerpt(value)} is not a time; write 2025-03-01T09:30:00Z, 2025-03-01 or Unix time")


def _from_text(text: str) -> Moment | None:
    if not text:
        return None
    if re.fullmatch(r"\d{9,}(\.\d+)?", text):  # eight digits are a date: 20250301
        return _from_number(float(text))
    moment = datetime.fromisoformat(text.upper().replace(":59:60", ":59:59"))  # a leap second
    return moment.timestamp() if moment.tzinfo else moment


def _from_number(number: float) -> float:
    seconds = float(number / 1000 if number >= _MILLISECONDS_FROM else number)
    if not _EARLIEST <= seconds <= _LATEST:
        raise ValueError
    return seconds


def unix_time(moment: Moment, zone: tzinfo) -> float:
    return moment.replace(tzinfo=zone).timestamp() if isinstance(moment, datetime) else moment


def rfc3339(seconds: float) -> str:
    moment = _EPOCH + timedelta(seconds=min(max(seconds, _EARLIEST), _LATEST))
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


Time = Annotated[Moment | None, PlainValidator(parse_time), WithJsonSchema({"type": ["string", "number"]})]
