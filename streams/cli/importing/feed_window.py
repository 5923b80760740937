"""How far back a feed reaches. An item from before that has not been deleted, only pushed out."""

import math
from collections.abc import Iterable
from contextlib import suppress
from datetime import tzinfo
from itertools import dropwhile
from typing import NamedTuple

from msgspec import json

from recsys_core.catalogue.incoming import Envelope
from schemas.times import parse_time, unix_time


class _Dates(NamedTuple):
    published: float
    changed: float


def window_start(entries: Iterable[Envelope], zone: tzinfo) -> float:
    """The feed must hold all that was published after this, whether it sorts by date or by last change."""
    if not (dates := [found for entry in entries if (found := _dates(entry, zone))]):
        return math.inf
    # Old entries at the top are pinned there, unless the whole feed runs from old to new.
    unpinned = list(dropwhile(lambda entry: entry.published < dates[-1].published, dates))
    return min(entry.changed for entry in (unpinned if len(unpinned) > 1 else dates))


def _dates(entry: Envelope, zone: tzinfo) -> _Dates | None:
    event = json.decode(entry.raw)
    with suppress(ValueError):  # the entry is rejected when it is sent
        moments = (parse_time(event[name]) for name in ("published_at", "at") if name in event)
        if times := [unix_time(moment, zone) for moment in moments if moment is not None]:
            return _Dates(min(times), max(times))
    return None
