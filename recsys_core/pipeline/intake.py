"""Stage one: merge events into records. It is quick, and never waits for a model."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from recsys_core.catalogue.record import Record, Stamp, merge
from recsys_core.pipeline.state import State
from recsys_core.store.entries import Envelope, Ignored, Job, Logged, Reject
from schemas import limits
from schemas.events import Event, Unpublish
from schemas.parsing import BadEventError, parse_event
from schemas.times import unix_time

_KEPT_OF_OVERSIZED = 64 * 1024
_IGNORED_NAMES, _IGNORED_NAME_CHARS = 200, 100


@dataclass(frozen=True)
class Batch:
    """Records from a log, and the next offset to read in each partition that they come from."""

    records: Sequence[Logged]
    positions: dict[str, int]
    gaps: Sequence[Reject] = ()  # stand for records that the log dropped before we read them


class Intake:
    def __init__(self, state: State) -> None:
        self._state, self._store = state, state.store

    def screen(self, envelope: Envelope) -> Event | Reject:
        try:
            event = parse_event(envelope.raw)
            self._check_vector(event)
        except BadEventError as error:
            return self.reject(envelope, str(error))
        return event

    def reject(self, envelope: Envelope, reason: str) -> Reject:
        raw = envelope.raw if len(envelope.raw) <= limits.EVENT_BYTES else envelope.raw[:_KEPT_OF_OVERSIZED]
        return Reject(raw, envelope.origin, reason, self._state.clock())

    def keep(self, rejects: Iterable[Reject]) -> None:
        with self._state.changing():
            for reject in rejects:
                self._store.rejects[self._store.rejects_end.value] = reject
                self._store.rejects_end.value += 1

    def apply(self, batch: Batch) -> None:
        """Commit a batch's records, jobs and rejects together with its offsets."""
        screened = [(logged, self.screen(logged.envelope)) for logged in batch.records]
        events = [(logged, event) for logged, event in screened if not isinstance(event, Reject)]
        with self._state.changing():
            for logged, event in events:
                self._merge(event, logged)
            self._count_ignored([event for _, event in events])
            self.keep([*batch.gaps, *(reject for _, reject in screened if isinstance(reject, Reject))])
            self._store.positions.value |= batch.positions
            self._state.commit()

    def _check_vector(self, event: Event) -> None:
        if isinstance(event, Unpublish) or not self._state.settings.embedding.supplied:
            return
        if event.embedding and any(map(any, event.embedding)):
            length = len(event.embedding[0])
            if not self._state.accepts_vector(length):
                expected = self._store.vector_length.value
                raise BadEventError(
                    f"embedding: has {length} numbers, and the vectors of this store have {expected}"
                )

    def _merge(self, event: Event, logged: Logged) -> None:
        state, zone, file_time = self._state, self._state.settings.zone, logged.envelope.file_time
        sent = logged.arrival if file_time is None else min(file_time, logged.arrival)
        at = sent if event.at is None else min(unix_time(event.at, zone), logged.arrival)
        old = self._store.records.get(event.id) or Record()
        new = merge(old, event, Stamp(at, logged.arrival, logged.partition, logged.offset))
        if new is old:
            return
        self._store.records[event.id] = new
        if (old.fields, old.published, old.date(zone)) == (new.fields, new.published, new.date(zone)):
            return
        if event.id in state.index.rows:
            takedown = bool(new.why_hidden(state.clock(), zone)) or new.fields.contexts != old.fields.contexts
            state.jobs.add(event.id, Job(takedown, at, sent, bulk=file_time is not None))
        else:
            state.jobs.add(event.id, Job(False, min(at, new.date(zone)), sent, bulk=file_time is not None))

    def _count_ignored(self, events: list[Event]) -> None:
        old = self._store.ignored.value
        fields, embeddings = Counter(old.fields), old.embeddings
        for event in events:
            for name in event.model_extra or ():
                name = name[:_IGNORED_NAME_CHARS]
                fields[name if name in fields or len(fields) < _IGNORED_NAMES else "(others)"] += 1
            if not isinstance(event, Unpublish) and event.embedding:
                embeddings += not self._state.settings.embedding.supplied
        if (ignored := Ignored(dict(fields), embeddings)) != old:
            self._store.ignored.value = ignored
