"""The catalogue's one writer. Every worker has one, which reads all content events."""

import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

from msgspec import msgpack

from recsys_core.catalogue.incoming import Logged, Screen, reject
from recsys_core.catalogue.partitions import partition_of_item
from recsys_core.content.catalogue import Catalogue, CatalogueChanges, LiveCatalogue
from recsys_core.content.freshness import Freshness
from recsys_core.content.header import Header
from recsys_core.content.intake import Intake
from recsys_core.content.jobs import Job, Urgency
from recsys_core.content.search_terms import load_search_terms
from recsys_core.content.sharing import LEXICON, Received, Sharing
from recsys_core.content.time_correction import correct_times, review_schedules
from recsys_core.content.upkeep import Upkeep
from recsys_core.content.votes import apply_votes
from recsys_core.readers.messages import Recount, erasure_of, recount_all
from recsys_core.store.database import Database
from recsys_core.store.tables import Transaction
from recsys_core.text.embedding import Embedder
from recsys_core.times.clock import PROBATION, StoreClock
from recsys_core.times.event_times import SKEW_SECONDS, stated_time
from schemas.events import CONTENT_EVENTS, ContentEvent
from schemas.parsing import BadEventError
from schemas.reader_events import Erase
from schemas.settings import Settings
from streams.processors.broadcasts import VECTOR, in_chunks
from streams.processors.statistics import LiveStatistics
from streams.runtime.processor import Processor
from streams.runtime.topology import COUNTERS, FEATURES, READERS, Broadcast, Gap, Outputs, Voted

_SLICE_SECONDS = 0.05
_ITEMS_PER_SLICE = 200_000  # beyond so many, a snapshot costs enough to make the slices longer
_CLOCK_SAVED_SECONDS = 60


class Backlog(NamedTuple):
    items: int
    lists: int
    vectors: int
    has_urgent: bool
    next_scheduled: float


class Content(Processor):
    def __init__(
        self,
        database: Database,
        settings: Settings,
        embedder: Embedder,
        time: StoreClock,
        statistics: LiveStatistics,
        shared: bool,
        cached: dict[str, Any] | None,
    ) -> None:
        self.transaction, self._time, self._statistics = Transaction(database), time, statistics
        self._live = LiveCatalogue(self.transaction, settings, time.wall, cached)
        if not cached:
            load_search_terms(self._live, self.transaction)
        self._uncommitted = 0  # batches; one that failed stays counted
        self._saved_clock = Header(self.transaction).clock
        self._received = Received(database)
        self.sharing = Sharing(self._live, self._received) if shared else None
        self.intake, self.upkeep = Intake(self._live, time), Upkeep(self._live, embedder, self.sharing)
        self.freshness, self.slice_seconds = Freshness(), _SLICE_SECONDS
        self.listeners: list[Callable[[CatalogueChanges], None]] = []
        self._has_more, self._is_committing, self._reviewed_at = True, False, 0.0
        self.catalogue: Catalogue = self._live.snapshot()  # what other threads read
        self._backlog = self._measure_backlog()

    @property
    def backlog(self) -> Backlog:
        is_committing = self._is_committing
        backlog = self._backlog
        adopted = self.catalogue.store.lexicon_adopted.value
        is_scheduled = backlog.next_scheduled <= self._time.wall()
        has_new_lexicon = bool(self.sharing) and self._received.lexicon_id not in (b"", adopted)
        return backlog._replace(
            items=backlog.items or int(is_scheduled or is_committing),
            lists=backlog.lists or int(has_new_lexicon),
        )

    def at_rest(self) -> Catalogue | None:
        catalogue = self.catalogue
        return None if any(self.backlog[:3]) else catalogue

    def as_committed(self) -> LiveCatalogue | None:
        """None if its memory may be ahead of the store."""
        return None if self._uncommitted or self.transaction.changes else self._live

    def is_due(self) -> bool:
        return self._has_more or bool(self.sharing and self.sharing.arrived)

    def process(self, messages: Sequence[Logged | Voted | Gap]) -> Outputs:
        self._uncommitted += 1
        outputs: Outputs = {READERS: [], COUNTERS: []}
        if messages:
            self._take_in(messages, outputs)
        else:
            outputs[READERS] += self._follow_clock()
            self._keep_up()
        self._live.store_lists()
        self._is_committing = bool(self.transaction.changes)
        saved = self._saved_clock.value
        if (
            self._is_committing
            or abs(self._time() - saved.wall - saved.ahead) > _CLOCK_SAVED_SECONDS
            or saved.ahead != self._time.readings.ahead
        ):
            self._saved_clock.value = self._time.readings
        return outputs | {FEATURES: self._broadcasts()}

    def committed(self) -> None:
        # A new snapshot is taken even when nothing has changed: an old one keeps deleted entries on the disk.
        self._uncommitted -= 1
        changes = self._live.changes
        self._live.changes = CatalogueChanges()
        self.catalogue = self._live.snapshot()
        for sent in changes.sent.values():
            self.freshness.note("lists", sent, self._time.wall())
        for listener in self.listeners if changes.dirty or changes.routine or changes.moved else ():
            listener(changes)
        self._backlog, self._is_committing = self._measure_backlog(), False

    def _take_in(self, messages: Sequence[Logged | Voted | Gap], outputs: Outputs) -> None:
        live, store, now = self._live, self._live.store, self._time.wall()
        screen = Screen(live.settings, CONTENT_EVENTS, store.vector_length.value, self.intake.parser)
        for message in messages:
            match message:
                case Logged():
                    try:
                        event = screen.event_in(message.envelope)
                    except BadEventError as error:
                        outputs[COUNTERS].append(reject(message, str(error), now))
                        continue
                    if isinstance(event, Erase):
                        at = stated_time(event, message, live.settings, self._time)
                        outputs[READERS].append(erasure_of(event, at, message.arrival, is_copied=True))
                    else:
                        self.intake.merge(cast(ContentEvent, event), message)
                case Voted(id) if apply_votes(store, self._statistics.store, live.settings, id):
                    live.jobs.add(id, Job(Urgency.USUAL, dated=now, sent=now, bulk=False))
                case Gap():
                    store.offsets_missed.value += message.deleted
        if screen.vector_length != store.vector_length.value:
            store.vector_length.value = screen.vector_length
        with live.held():
            live.neighbours.tags.follow_weights()
        self._has_more = True

    def _keep_up(self) -> None:
        self.upkeep.queue_scheduled()
        if self.sharing:
            self.sharing.resume(self.upkeep.vectors.queue)
        deadline = time.monotonic() + self.slice_seconds * max(1, self._live.index.size / _ITEMS_PER_SLICE)
        while (has_more := self.upkeep.step()) and time.monotonic() < deadline:
            pass
        self._has_more = has_more

    def _follow_clock(self) -> list[Recount]:
        readings = self._time.readings
        # A young store may have begun under a wrong clock. To an old one, the new clock is suspect.
        if readings.ahead and readings.back_since < PROBATION and readings.back_to != self._reviewed_at:
            self._reviewed_at = readings.back_to
            review_schedules(self._live, readings.wall)
        if not (correction := self._time.take_correction()):
            return []
        correct_times(self._live, correction, self._time())
        # Beside a read that lay far ahead, the older counts have decayed past recovery.
        totals = self._statistics.totals
        return recount_all(totals.generation + (correction.least > SKEW_SECONDS), correction)

    def _broadcasts(self) -> list[Broadcast]:
        if not (sharing := self.sharing):
            return []
        vectors, lexicon, sharing.vectors, sharing.lexicon = sharing.vectors, sharing.lexicon, {}, None
        return [
            *(
                Broadcast(VECTOR + id, msgpack.encode(vector) if vector else None, partition_of_item(id))
                for id, vector in vectors.items()
            ),
            *(in_chunks(LEXICON, lexicon) if lexicon else ()),
        ]

    def _measure_backlog(self) -> Backlog:
        jobs, is_sending = self._live.jobs, bool(self.sharing and self.sharing.backfill)
        vectors = self.upkeep.vectors
        return Backlog(
            len(jobs) + is_sending,
            max(self.upkeep.rebuild.lists_due(), vectors.lists_due()),
            len(vectors.queue),
            jobs.has_urgent(),
            self._live.schedule.next_time(),
        )
