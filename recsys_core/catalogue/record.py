"""Merging an item's events into one record, with the same result in any order."""

from datetime import tzinfo
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from recsys_core.text.vectors import pooled
from schemas.events import ContentEvent, Edit, Publish
from schemas.times import Moment, rfc3339, unix_time


class Stamp(NamedTuple):
    """Orders events: the greater stamp wins."""

    at: float
    arrival: float
    partition: int
    offset: int


class Fields(Struct, frozen=True, omit_defaults=True):
    title: str | None = None
    text: str | None = None
    url: str | None = None
    image: str | None = None
    language: str | None = None
    mime: str | None = None
    type: str | None = None
    categories: tuple[str, ...] | None = None
    labels: tuple[str, ...] | None = None
    collections: tuple[str, ...] | None = None
    contexts: tuple[str, ...] | None = None
    embedding: bytes | None = None
    published_at: Moment | None = None
    expires_at: Moment | None = None


class Record(Struct, frozen=True):
    fields: Fields = Fields()
    published: bool = False
    reset: Stamp | None = None  # the latest publish or unpublish, which both set every field
    edits: dict[str, Stamp] = {}  # the fields changed since then

    def why_hidden(self, now: float, zone: tzinfo) -> str | None:
        if not self.published:
            return "it was unpublished" if self.reset else "it has been edited but never published"
        start, end = self._period(zone)
        if end is not None and end <= now:
            return f"it expired at {rfc3339(end)}"
        if start is not None and now < start:
            return f"it is scheduled for {rfc3339(start)}"
        return None

    def next_turn(self, now: float, zone: tzinfo) -> float | None:
        """When the clock alone may next show or hide the item."""
        times = [time for time in self._period(zone) if time is not None and time > now]
        return min(times) if times and self.published else None

    def date(self, zone: tzinfo) -> float:
        start, _ = self._period(zone)
        return start if start is not None else self.reset.at if self.reset else 0.0

    def expiry(self, zone: tzinfo) -> float | None:
        return self._period(zone)[1]

    def _period(self, zone: tzinfo) -> list[float | None]:
        moments = (self.fields.published_at, self.fields.expires_at)
        return [None if moment is None else unix_time(moment, zone) for moment in moments]


def merge(record: Record, event: ContentEvent, stamp: Stamp) -> Record:
    if record.reset and stamp < record.reset:
        return record
    later = {name: edited for name, edited in record.edits.items() if edited > stamp}
    changes = {name: value for name, value in event.changes().items() if name not in later}
    if "embedding" in changes:
        changes["embedding"] = pooled(changes["embedding"]) if changes["embedding"] else None
    if isinstance(event, Edit):
        edits = record.edits | dict.fromkeys(changes, stamp)
        return replace(record, fields=replace(record.fields, **changes), edits=edits)
    kept = {name: getattr(record.fields, name) for name in later}
    return Record(Fields(**changes, **kept), isinstance(event, Publish), stamp, later)
