"""Stage one: merge events into items' records and readers' inboxes. It never waits for a model."""

from collections import Counter, deque
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from recsys_core.catalogue.features import shown_in
from recsys_core.catalogue.record import Record, Stamp, merge
from recsys_core.pipeline.event_times import stamp_of
from recsys_core.pipeline.reader_intake import take_in_reader_events
from recsys_core.pipeline.state import State
from recsys_core.store.entries import Envelope, Ignored, Job, Logged, Reject, Urgency
from recsys_core.tags.searches import SearchRow
from schemas import limits
from schemas.editor_events import Search
from schemas.errors import excerpt
from schemas.events import EVENT_TYPES, Edit, Event, Publish, RecordEvent, Unpublish
from schemas.parsing import BadEventError, parse_event
from schemas.reader_events import Erase, Feedback, Tag, is_anonymous
from schemas.settings import Settings
from schemas.spelling import fold

# An event with no time at all may be news or a backfill. It ranks between the two, as if this old.
_AGE_OF_UNDATED = 3600
_KEPT_OF_OVERSIZED = 64 * 1024
_IGNORED_NAMES, _IGNORED_NAME_CHARS = 200, 100
_HIDDEN_NAMED = 1_000


@dataclass(frozen=True)
class Batch:
    """Records from a log, and the next offset to read in each partition that they come from."""

    records: Sequence[Logged]
    positions: dict[str, int]
    gaps: Sequence[Reject] = ()  # stand for records that the log dropped before we read them
    kinds: Collection[str] = tuple(EVENT_TYPES)  # the events that belong in this log
    full: bool = False  # more records are probably waiting


def event_in(envelope: Envelope, settings: Settings) -> Event:
    """Raises BadEventError for all that can be told without a store."""
    if envelope.fault:
        raise BadEventError(envelope.fault)
    event, actions = parse_event(envelope.raw), settings.feedback.actions
    if isinstance(event, Feedback) and event.action not in actions:
        raise BadEventError(f"action: must be one of {', '.join(actions)}; not {excerpt(event.action)}")
    if isinstance(event, Tag) and is_anonymous(event.reader) and not settings.tags.anonymous_votes:
        raise BadEventError("reader: is anonymous, and may vote only with the setting tags.anonymous_votes")
    return event


class Intake:
    def __init__(self, state: State) -> None:
        self._state, self._store = state, state.store
        self.kept_hidden: deque[str] = deque(maxlen=_HIDDEN_NAMED)  # imported, and overruled by a takedown

    def screen(
        self, envelopes: Iterable[Envelope], kinds: Collection[str] = EVENT_TYPES
    ) -> list[Event | Reject]:
        """Parse events and check them against the store, without changing it."""
        screened: list[Event | Reject] = []
        expected = self._store.vector_length.value
        for envelope in envelopes:
            try:
                event = event_in(envelope, self._state.settings)
                if event.event not in kinds and not (isinstance(event, Erase) and event.reader_hash):
                    raise BadEventError(f"event: this topic takes {', '.join(kinds)}; not {event.event!r}")
                length = self._vector_length(event)
                expected = expected or length
                if length not in (0, expected):
                    raise BadEventError(
                        f"embedding: has {length} numbers, and the vectors of this store have {expected}"
                    )
                screened.append(event)
            except BadEventError as error:
                screened.append(self.reject(envelope, str(error)))
        return screened

    def reject(self, envelope: Envelope, reason: str) -> Reject:
        raw = envelope.raw if len(envelope.raw) <= limits.EVENT_BYTES else envelope.raw[:_KEPT_OF_OVERSIZED]
        return Reject(raw, envelope.origin, reason, self._state.clock())

    def keep(self, rejects: Iterable[Reject]) -> None:
        with self._state.changing():
            for reject in rejects:
                self._state.rejects.add(reject)

    def apply(self, batch: Batch) -> None:
        """Commit a batch's records, jobs and rejects together with its offsets."""
        screened = self.screen([logged.envelope for logged in batch.records], batch.kinds)
        events = [
            (logged, event)
            for logged, event in zip(batch.records, screened, strict=True)
            if not isinstance(event, Reject)
        ]
        with self._state.changing():
            now, timed = self._state.time(), []
            for logged, event in events:
                stamp = stamp_of(self._state, event, logged, now)
                if length := self._vector_length(event):
                    self._state.accepts_vector(length)
                if isinstance(event, RecordEvent):
                    self._merge(event, logged, stamp)
                elif isinstance(event, Search):
                    self._merge_search(event, stamp)
                else:
                    timed.append((event, stamp))
            self._state.neighbours.tags.follow_weights()
            self._count_ignored([event for _, event in events])
            self.keep([*batch.gaps, *(reject for reject in screened if isinstance(reject, Reject))])
            take_in_reader_events(self._state, timed, lasting="erase" not in batch.kinds)
            self._store.positions.value |= batch.positions
            self._state.commit()

    def _vector_length(self, event: Event) -> int:
        """0 for an event that brings no vector that counts."""
        chunks = event.embedding if isinstance(event, Publish | Edit) else None
        counts = chunks and self._state.settings.embedding.supplied and any(map(any, chunks))
        return len(chunks[0]) if chunks and counts else 0

    def _merge_search(self, event: Search, stamp: Stamp) -> None:
        key = fold(event.query), event.url
        if not (old := self._store.searches.get(key)) or old.stamp <= stamp:
            row = SearchRow(
                stamp, event.query, event.url, event.clicks or 0, event.impressions or 0, event.position
            )
            self._store.searches[key] = row
            self._state.neighbours.tags.weights.put_search(row)

    def _merge(self, event: RecordEvent, logged: Logged, stamp: Stamp) -> None:
        state, zone, file_time = self._state, self._state.settings.zone, logged.envelope.file_time
        at, sent = stamp.at, stamp.arrival if file_time is None else min(file_time, stamp.arrival)
        old = self._store.records.get(event.id) or Record()
        new = merge(old, event, stamp)
        if isinstance(event, Unpublish):
            state.overruled_takedowns.set(event.id, new.published)
        elif old.reset and new.reset and new.reset.at > old.reset.at:
            state.overruled_takedowns.set(event.id, False)
        if isinstance(event, Publish) and (source := event.imported_from or logged.envelope.source):
            self._store.sources[event.id] = source
            if file_time is not None and not new.published:
                self.kept_hidden.append(event.id)
        if new is old:
            return
        self._store.records[event.id] = new
        before, after = ((r.fields, r.picks, r.published, r.date(zone)) for r in (old, new))
        if before == after:
            return
        dated = (
            at
            if not isinstance(event, Publish) or new.fields.published_at is None
            else min(at, new.date(zone))
        )
        if event.at is None and dated == at:
            dated -= _AGE_OF_UNDATED
        state.jobs.add(event.id, Job(self._urgency(event.id, new), dated, sent, bulk=file_time is not None))

    def _urgency(self, id: str, record: Record) -> Urgency:
        state = self._state
        if (row := state.index.rows.get(id)) is None:
            return Urgency.USUAL
        if not (shown := shown_in(record, state.settings, state.clock())):
            return Urgency.TAKEDOWN
        return Urgency.USUAL if shown.issuperset(state.index.contexts_of(row)) else Urgency.LEAVES_A_CONTEXT

    def _count_ignored(self, events: list[Event]) -> None:
        old = self._store.ignored.value
        fields, embeddings = Counter(old.fields), old.embeddings
        for event in events:
            for name in event.model_extra or ():
                name = name[:_IGNORED_NAME_CHARS]
                fields[name if name in fields or len(fields) < _IGNORED_NAMES else "(others)"] += 1
            if isinstance(event, Publish | Edit) and event.embedding:
                embeddings += not self._state.settings.embedding.supplied
        if (ignored := Ignored(dict(fields), embeddings)) != old:
            self._store.ignored.value = ignored
