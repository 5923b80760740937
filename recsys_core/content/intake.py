"""Merging content events into records, and queueing a job for each item that changed."""

import json
from collections import deque

from recsys_core.catalogue.features import digest, shown_in
from recsys_core.catalogue.incoming import LOCAL_PARTITION, EventParser, Logged, with_ignored
from recsys_core.catalogue.record import Record, Stamp, merge
from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.content.jobs import Job, Urgency
from recsys_core.content.store import Ignored
from recsys_core.tags.searches import SearchRow
from recsys_core.times.clock import StoreClock
from recsys_core.times.event_times import stated_time
from schemas.editor_events import Search
from schemas.events import ContentEvent, Edit, Publish, RecordEvent, Unpublish
from schemas.spelling import fold

_MOST_NAMED = 1_000


class Intake:
    def __init__(self, catalogue: LiveCatalogue, time: StoreClock) -> None:
        self._catalogue, self._store, self._time = catalogue, catalogue.store, time
        self.parser = EventParser()
        self.kept_hidden: deque[str] = deque(maxlen=_MOST_NAMED)  # imported, and overruled by a takedown

    def merge(self, event: ContentEvent, logged: Logged) -> None:
        at = stated_time(event, logged, self._catalogue.settings, self._time)
        stamp = self._store.times.settle(
            Stamp(at, logged.arrival, logged.partition, logged.offset),
            self._time(),
            lambda: digest((_given(event), at)),
            takes_down=isinstance(event, Unpublish) and event.at is not None,
        )
        if isinstance(event, Search):
            self._merge_search(event, stamp)
        else:
            self._merge_record(event, logged, stamp)
        self._count_ignored(event)

    def _merge_search(self, event: Search, stamp: Stamp) -> None:
        key, tags = (fold(event.query), event.url), self._catalogue.neighbours.tags
        if not (old := self._store.searches.get(key)) or old.stamp <= stamp:
            row = SearchRow(
                stamp, event.query, event.url, event.clicks or 0, event.impressions or 0, event.position
            )
            self._store.searches[key] = row
            if stamp.partition == LOCAL_PARTITION:
                self._store.unsent_searches[key] = True
            with self._catalogue.held():
                tags.weights.put_search(row)

    def _merge_record(self, event: RecordEvent, logged: Logged, stamp: Stamp) -> None:
        store, zone, file_time = self._store, self._catalogue.settings.zone, logged.envelope.file_time
        old = store.records.get(event.id) or Record()
        new = merge(old, event, stamp)
        if isinstance(event, Unpublish):
            self._note_takedown(event.id, stamp if new.published else None)
        elif old.reset and new.reset and new.reset.at > old.reset.at:
            self._note_takedown(event.id, None)
        if isinstance(event, Publish) and (source := event.imported_from or logged.envelope.source):
            store.sources[event.id] = source
            if file_time is not None and not new.published:
                self.kept_hidden.append(event.id)
        if new is old:
            return
        store.records[event.id] = new
        if stamp.partition == LOCAL_PARTITION:
            store.unsent_records[event.id] = True
        before, after = ((r.fields, r.picks, r.published, r.date(zone)) for r in (old, new))
        if before != after:
            dated = None if event.at is None and file_time is None else stamp.at
            if isinstance(event, Publish) and new.fields.published_at is not None:
                dated = min(stamp.at, new.date(zone))
            job = Job(self._urgency(event.id, new), dated, stamp.arrival, bulk=file_time is not None)
            self._catalogue.jobs.add(event.id, job)

    def _note_takedown(self, id: str, overruled: Stamp | None) -> None:
        cell = self._store.overruled_takedowns
        if overruled or id in cell.value:
            others = [(other, stamp) for other, stamp in cell.value.items() if other != id]
            latest = [(id, max(overruled, cell.value.get(id, overruled)))] if overruled else []
            cell.value = dict([*others, *latest][-_MOST_NAMED:])

    def _urgency(self, id: str, record: Record) -> Urgency:
        catalogue, index = self._catalogue, self._catalogue.index
        if (row := index.rows.get(id)) is None:
            return Urgency.USUAL
        if not (shown := shown_in(record, catalogue.settings, catalogue.clock())):
            return Urgency.TAKEDOWN
        return Urgency.USUAL if shown.issuperset(index.contexts_of(row)) else Urgency.LEAVES_A_CONTEXT

    def _count_ignored(self, event: ContentEvent) -> None:
        has_vector = isinstance(event, Publish | Edit) and bool(event.embedding)
        if (in_vain := has_vector and not self._catalogue.settings.embedding.supplied) or event.model_extra:
            old = self._store.ignored.value
            fields = with_ignored(old.fields, ((name, 1) for name in event.model_extra or ()))
            self._store.ignored.value = Ignored(fields, old.embeddings + in_vain)


def _given(event: ContentEvent) -> dict[str, object]:
    """`extra` goes as text, since it may hold a number that is too large for MessagePack."""
    given = {name: value for name, value in vars(event).items() if name in event.model_fields_set}
    return given | ({"extra": json.dumps(given["extra"])} if "extra" in given else {})
