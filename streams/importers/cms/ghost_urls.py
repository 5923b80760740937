"""The urls of a Ghost export, which holds neither the site's address nor its routes.yaml."""

from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from schemas.times import parse_time, unix_time


def filled_permalink(pattern: str, names: dict[str, object], published: object, zone: object) -> str | None:
    """None without a value for each of its variables. Ghost counts days in the site's own time zone."""
    known = {name: value for name, value in names.items() if value}
    with suppress(ValueError, KeyError, OSError, OverflowError):
        if (moment := parse_time(published)) is not None:
            local: tzinfo = ZoneInfo(str(zone)) if zone else UTC
            day = datetime.fromtimestamp(unix_time(moment, UTC), local)
            known |= {"year": f"{day:%Y}", "month": f"{day:%m}", "day": f"{day:%d}"}
    with suppress(KeyError):
        return pattern.format_map(known) or None
    return None
