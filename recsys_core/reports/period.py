"""The period that a report covers."""

import math
import re
from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple

from schemas.errors import UsageError
from schemas.queries import ReportQuery
from schemas.times import DAY, parse_time, rfc3339, unix_time


class Period(NamedTuple):
    since: float = -math.inf
    until: float = math.inf

    def holds(self, time: float) -> bool:
        return self.since <= time < self.until

    def shown(self) -> dict[str, str | None]:
        return {name: rfc3339(time) if math.isfinite(time) else None for name, time in self._asdict().items()}


def period_of(query: ReportQuery, zone: tzinfo, now: float) -> Period:
    if query.since and query.days:
        raise UsageError("give since or days, not both")
    since, until = _bound("since", query.since, zone, -math.inf), _bound("until", query.until, zone, math.inf)
    if query.days:
        since = min(until, now) - query.days * DAY
    if since >= until:
        raise UsageError("since: must be before until")
    return Period(since, until)


def day_of(time: float, zone: tzinfo) -> str:
    return datetime.fromtimestamp(max(0, time), zone).date().isoformat()


def _bound(name: str, text: str | None, zone: tzinfo, default: float) -> float:
    try:
        moment = parse_time(text or "")
        if name == "until" and isinstance(moment, datetime) and re.fullmatch(r"\s*[\d-]+\s*", text or ""):
            moment += timedelta(days=1)  # a date includes its day
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{name}: {error}") from None
    return default if moment is None else unix_time(moment, zone)
