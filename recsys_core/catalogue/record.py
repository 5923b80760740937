"""Merging an item's events into one record, with the same result in any order."""

import math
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


NEVER = Stamp(-math.inf, 0.0, 0, 0)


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
    members_only: bool | None = None


class Picks(Struct, frozen=True, omit_defaults=True):
    pinned: tuple[str, ...] = ()
    blocked: tuple[str, ...] = ()
    with_labels: tuple[str, ...] = ()
    without_labels: tuple[str, ...] = ()


class Record(Struct, frozen=True):
    fields: Fields = Fields()
    published: bool = False
    reset: Stamp | None = None  # the latest publish or unpublish
    edits: dict[str, Stamp] = {}  # the fields that another event set: edited since then, or kept from before
    # These are not the CMS's, so neither a publish nor an unpublish touches them.
    picks: Picks = Picks()
    picked: Stamp | None = None
    voted: dict[str, bool] = {}  # the labels that readers have voted in or out

    def labels(self) -> tuple[str, ...]:
        """Folded and sorted. Readers overrule the author, and an editor overrules both."""
        labels = {*map(fold, self.fields.labels or ()), *self.voted, *map(fold, self.picks.with_labels)}
        return tuple(sorted(labels - self.refused_labels()))

    def contexts(self) -> tuple[str, ...]:
        """Folded and sorted. An edit's flag only restricts, so it leaves a paid item paid."""
        named = tuple(sorted({*map(fold, self.fields.contexts or ())}))
        return ("members",) if self.fields.members_only and named != ("paid",) else named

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
    given = event.changes()
    if isinstance(event, Edit):
        sets = set(given)
    else:
        kept = set[str](event.keep_fields or ()) - given.keys() if isinstance(event, Publish) else set()
        sets = {*Fields.__struct_fields__} - kept - ({"members_only"} if "contexts" in kept else set())
    stamps = {name: record.edits.get(name, record.reset or NEVER) for name in Fields.__struct_fields__}
    changes = {name: given.get(name) for name in sets if stamps[name] <= stamp}
    resets = not isinstance(event, Edit) and (record.reset or NEVER) <= stamp
    if not changes and not resets:
        return record
    if "embedding" in changes:
        changes["embedding"] = pooled(changes["embedding"]) if changes["embedding"] else None
    if resets:
        record = replace(record, published=isinstance(event, Publish), reset=stamp)
    stamps |= dict.fromkeys(changes, stamp)
    edits = {name: own for name, own in stamps.items() if own != (record.reset or NEVER)}
    return replace(record, fields=replace(record.fields, **changes), edits=edits)
