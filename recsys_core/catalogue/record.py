"""Merging an item's events into one record, with the same result in any order."""

import json
import math
from datetime import timedelta, timezone, tzinfo
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from recsys_core.text.vectors import pooled
from schemas.editor_events import Curate
from schemas.events import DraftItem, Edit, Publish, RecordEvent, Unpublish
from schemas.flags import behind_the_wall
from schemas.settings import DEFAULT_CONTEXT
from schemas.spelling import fold
from schemas.times import Moment, rfc3339, unix_time


class Stamp(NamedTuple):
    """Orders events: the greater stamp wins."""

    at: float
    arrival: float
    partition: int
    offset: int


NEVER = Stamp(-math.inf, 0.0, 0, 0)

_FLAGS = ("members_only", "paid_only")
# These outlive an unpublish, or a publish that keeps them would show the item to everyone.
_RESTRICTIONS = {"contexts", *_FLAGS, "published_at", "expires_at"}
_LAST_ZONE = timezone(timedelta(hours=-12))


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
    paid_only: bool | None = None
    summary: str | None = None
    authors: tuple[str, ...] | None = None
    extra: str | None = None  # as JSON
    group: str | None = None
    links: tuple[str, ...] | None = None
    body_links: tuple[str, ...] | None = None  # those in `html`, which come and go with `text`


_STAMPED = tuple(name for name in Fields.__struct_fields__ if name != "body_links")
_CLEARED = dict.fromkeys(_STAMPED)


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
    picked_by: str | None = None
    voted: dict[str, bool] = {}  # the labels that readers have voted in or out
    page_digest: str | None = None  # it outlives a takedown, which the same page must not undo

    def labels(self) -> tuple[str, ...]:
        """Folded and sorted. Readers overrule the author, and an editor overrules both."""
        labels = {*map(fold, self.fields.labels or ()), *self.voted, *map(fold, self.picks.with_labels)}
        return tuple(sorted(labels - self.refused_labels()))

    def contexts(self) -> tuple[str, ...]:
        """Folded and sorted. An edit's flag only restricts, so it leaves an item in `staff` there."""
        fields, named = self.fields, {*map(fold, self.fields.contexts or ())}
        if (fields.members_only or fields.paid_only) and (not named or DEFAULT_CONTEXT in named):
            return tuple(behind_the_wall(named, "paid" if fields.paid_only else "members"))
        if fields.paid_only and "members" in named:
            named = named - {"members"} | {"paid"}
        return tuple(sorted(named))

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

    def next_change(self, now: float, zone: tzinfo) -> float | None:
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


def merge(record: Record, event: RecordEvent | DraftItem, stamp: Stamp) -> Record:
    if isinstance(event, Curate):
        picks = Picks(**{name: getattr(event, name) or () for name in Picks.__struct_fields__})
        return (
            record
            if record.picked and stamp < record.picked
            else replace(record, picks=picks, picked=stamp, picked_by=event.by)
        )
    if isinstance(event, Publish | Unpublish) and event.page_digest:
        return _merge_page(record, event, stamp)
    return _merge_fields(record, event, stamp)


def _merge_page(record: Record, event: Publish | Unpublish, stamp: Stamp) -> Record:
    """Each build gives a page a new time, which counts only if its words have changed."""
    if record.reset and record.page_digest == event.page_digest:
        at = min(stamp.at, record.reset.at)
        return _merge_fields(record, event, stamp._replace(at=at)) if record.published else record
    merged = _merge_fields(record, event, stamp)
    is_outdated = merged.published and merged.reset != stamp
    return merged if is_outdated else replace(merged, page_digest=event.page_digest)


def _merge_fields(record: Record, event: Publish | Edit | Unpublish | DraftItem, stamp: Stamp) -> Record:
    given = _values_set_by(event, stamp)
    stamps = dict.fromkeys(_STAMPED, record.reset or NEVER) | record.edits
    stamps |= {flag: record.edits.get(flag, stamps["contexts"]) for flag in _FLAGS}
    changes = {name: value for name, value in given.items() if stamps[name] <= stamp}
    resets = not isinstance(event, Edit) and (record.reset or NEVER) <= stamp
    if not changes and not resets:
        return record
    if "embedding" in changes:
        changes["embedding"] = pooled(changes["embedding"]) if changes["embedding"] else None
    if changes.get("extra") is not None:
        changes["extra"] = json.dumps(changes["extra"], ensure_ascii=False, separators=(",", ":"))
    if resets:
        record = replace(record, published=isinstance(event, Publish), reset=stamp)
    stamps |= dict.fromkeys(changes, stamp)
    usual = dict.fromkeys(stamps, record.reset or NEVER) | dict.fromkeys(_FLAGS, stamps["contexts"])
    edits = {} if stamps == usual else {name: own for name, own in stamps.items() if own != usual[name]}
    if "text" in changes:
        html = None if isinstance(event, Unpublish) else event.html
        changes["body_links"] = (html and html.links) or None
    return replace(record, fields=replace(record.fields, **changes), edits=edits)


def _values_set_by(event: Publish | Edit | Unpublish | DraftItem, stamp: Stamp) -> dict[str, Any]:
    """It must not depend on the record, or the order of arrival would count."""
    given = event.changes()
    if isinstance(event, Edit):
        # A local time counts while it is still to come anywhere, since the zone is a setting.
        if event.published is not None and unix_time(event.published, _LAST_ZONE) > stamp.at:
            given["published_at"] = event.published
        return given
    kept = set[str](event.keep_fields or ()) if isinstance(event, Publish) else _RESTRICTIONS
    if "contexts" in kept:
        kept = kept.union(_FLAGS)
    return (dict.fromkeys(name for name in _STAMPED if name not in kept) if kept else _CLEARED) | given
