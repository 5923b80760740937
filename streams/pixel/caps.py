"""How much one reader or one address may add in a day."""

import secrets
from collections import OrderedDict

from xxhash import xxh3_64_intdigest

from recsys_core.readers.observations import VISIT_GAP
from schemas.reader_events import CLICK, SEEN, Alias, Feedback, Tag, is_anonymous
from schemas.settings import PixelSettings
from schemas.spelling import fold
from schemas.times import DAY

_MOST_COUNTS = 500_000
_BYTES_PER_EVENT = 400  # a larger one counts as several, so that the caps bound the disk too


class Caps:
    """Counts are in memory only, under hashes whose salt changes daily. The least recently used give way.

    A show and its click are kept or dropped together, and the show decides. A cap that looked at the click
    would bias the click rate.
    """

    def __init__(self, settings: PixelSettings) -> None:
        self._settings = settings
        self._counts: OrderedDict[int, int] = OrderedDict()
        self._day = self._salt = 0

    def exceeded_by(self, event: Feedback | Tag | Alias, address: str, now: float) -> str | None:
        """Name the cap that the event would exceed, or count it."""
        if (day := int(now // DAY)) != self._day:
            self._day, self._salt = day, secrets.randbits(64)
            self._counts.clear()
        if isinstance(event, Feedback) and event.action == CLICK:
            shown_at = self._counts.pop(self._show(event, event.via, event.source), 0)
            if now - shown_at <= VISIT_GAP:
                return None
        if cap := self._charge(event, address, now):
            return cap
        if isinstance(event, Feedback) and event.action == SEEN:
            # Its click may name the list, or not.
            for show in (self._show(event, event.via, event.source), self._show(event, None, None)):
                self._counts[show] = int(now)
                self._counts.move_to_end(show)
        while len(self._counts) > _MOST_COUNTS:
            self._counts.popitem(last=False)
        return None

    def _charge(self, event: Feedback | Tag | Alias, address: str, now: float) -> str | None:
        # Each cap: what it is counted for, and what makes an event count only the first time.
        caps: dict[str, tuple[object, object]] = {
            "events_per_reader": (event.reader, None),
            "events_per_address": (address, None),
            "readers_per_address": (address, event.reader),
        }
        if isinstance(event, Tag):
            if is_anonymous(event.reader):  # such ids cost nothing to make
                caps["voters_per_address_and_item"] = ((address, event.item), event.reader)
        elif isinstance(event, Feedback):
            visit = event.session or int(now // VISIT_GAP)
            # Shows and clicks are counted apart, or shows would use up the visits that may read the item.
            target = (event.item, event.action in (SEEN, CLICK))
            caps["visits_per_address_and_item"] = ((address, target), (event.reader, visit))
            caps["visits_per_reader_and_item"] = ((event.reader, target), visit)
        size = 1 + len(event.model_dump_json(exclude_none=True).encode()) // _BYTES_PER_EVENT
        counted: list[tuple[int, int]] = []
        for cap, (owner, once) in caps.items():
            if once is not None and self._count(repeat := self._hash(cap, owner, once)):
                continue
            if self._count(total := self._hash(cap, owner)) >= getattr(self._settings, cap):
                return cap
            counted += [(total, size)] if once is None else [(total, 1), (repeat, 1)]
        for key, amount in counted:
            self._counts[key] = self._counts.get(key, 0) + amount
        return None

    def _show(self, event: Feedback, via: str | None, source: str | None) -> int:
        """The key that holds the time of a recorded show, until its click comes."""
        return self._hash(SEEN, event.reader, event.session, event.item, via and fold(via), source)

    def _hash(self, *parts: object) -> int:
        return xxh3_64_intdigest(repr(parts).encode(), self._salt)

    def _count(self, key: int) -> int:
        if key in self._counts:
            self._counts.move_to_end(key)
        return self._counts.get(key, 0)
