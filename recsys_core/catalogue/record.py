"""Merging an item's events into one record, with the same result in any order."""

from datetime import tzinfo
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from recsys_core.text.vectors import pooled
from schemas.editor_events import Curate
from schemas.events import Edit, Publish, RecordEvent
from schemas.spelling import fold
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


class Picks(Struct, frozen=True, omit_defaults=True):
    pinned: tuple[str, ...] = ()
    blocked: tuple[str, ...] = ()
    with_labels: tuple[str, ...] = ()
    without_labels: tuple[str, ...] = ()


class Record(Struct, frozen=True):
    fields: Fields = Fields()
    published: bool = False
    reset: Stamp | None = None  # the latest publish or unpublish, which both set every field
    edits: dict[str, Stamp] = {}  # the fields changed since then
    # These are not the CMS's, so neither a publish nor an unpublish touches them.
    picks: Picks = Picks()
    picked: Stamp | None = None
    voted: dict[str, bool] = {}  # the labels that readers have voted in or out

    def labels(self) -> tuple[str, ...]:
        """Folded and sorted. Readers overrule the author, and an editor overrules both."""
        labels = {*map(fold, self.fields.labels or ()), *self.voted, *map(fold, self.picks.with_labels)}
        return tuple(sorted(labels - self.refused_labels()))

    def refused_labels(self) -> set[str]:
        voted_out = {label for label, kept in self.voted.items() if not kept}
        return voted_out.difference(map(fold, self.picks.with_labels)).union(
            map(fold, self.picks.without_labels)
        )

    def why_hidden(self, now: float, zone: tzinfo) -> str | None:
        if not self.published:
            return "it was unpublished" if self.reset else "it was never published"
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


def merge(record: Record, event: RecordEvent, stamp: Stamp) -> Record:
    if isinstance(event, Curate):
        picks = Picks(**{name: getattr(event, name) or () for name in Picks.__struct_fields__})
        return (
            record if record.picked and stamp < record.picked else replace(record, picks=picks, picked=stamp)
        )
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
    fields, published = Fields(**changes, **kept), isinstance(event, Publish)
    return replace(record, fields=fields, published=published, reset=stamp, edits=later)
