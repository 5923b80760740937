"""Bringing a store of an earlier format up to date. One that is cut short goes on at the next start."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from msgspec import Struct

from recsys_core.catalogue.features import digest
from recsys_core.catalogue.incoming import LOCAL_PARTITION, Envelope, Logged, Reject
from recsys_core.content.header import FORMAT, Header
from recsys_core.content.jobs import Sweep
from recsys_core.content.reconfigure import queue_all_items
from recsys_core.content.store import ContentStore
from recsys_core.counters.counting import add_votes
from recsys_core.counters.store import Statistics
from recsys_core.kernels.shapes import OBSERVATION, STEP
from recsys_core.models.versions import LastTraining
from recsys_core.readers.changes import VoteChange, pair_changes, pairs_in
from recsys_core.readers.history import Action, Choices, Interaction, Vote, hash_of
from recsys_core.readers.messages import Arrival, Erasure
from recsys_core.readers.store import Erased, Reader, ReaderStore
from recsys_core.store.database import Database
from recsys_core.store.tables import Cell, Table, Transaction
from recsys_core.times.clock import Readings
from schemas.errors import UsageError
from schemas.events import ContentEvent
from schemas.parsing import BadEventError, parse_event
from schemas.reader_events import is_anonymous
from schemas.spelling import fold
from streams.runtime.local_log import LocalLog
from streams.runtime.topology import CONTENT, COUNTERS, ERASES, FEEDBACK, READERS, Outputs, Stream
from streams.service.word_migration import migrate_words

_K = TypeVar("_K")
_V = TypeVar("_V")

_AT_ONCE = 500
_OBSERVATION_1 = np.dtype(
    [("item", "<u8"), ("at", "<f8"), ("outcome", "<f4"), ("weight", "<f4"), ("seen", "?"), ("first", "?")]
)
_TABLES_DROPPED = (
    "activity",
    "readers_due",
    "ballots",
    "latest_reject",
    "earlier_reject",
    "marks",
    "shared_lexicon",
)


def migrate(database: Database, now: float) -> None:
    header = Header(transaction := Transaction(database))
    if header.format.value > FORMAT:
        raise UsageError(
            f"{database.path} has format {header.format.value}, and this version of seealso reads "
            f"up to format {FORMAT}; upgrade seealso"
        )
    is_unfinished = Cell(transaction, "migrating_from_1", bool, False)
    has_old_words = Cell(transaction, "migrating_words", bool, False)
    if header.format.value != FORMAT:  # from here on, an earlier release refuses the store
        has_old_words.value = has_old_words.value or 0 < header.format.value < 4
        if header.format.value == 4:  # in which no link could reach a Markdown file without a url
            queue_all_items(ContentStore(transaction))
        is_unfinished.value, header.format.value = is_unfinished.value or header.format.value == 1, FORMAT
        transaction.commit(sync=True)
    if has_old_words.value:
        migrate_words(header)
        has_old_words.value = False
        transaction.commit(sync=True)
    if is_unfinished.value:
        _FromFormat1(transaction, now).run()
        is_unfinished.value = False
        transaction.commit(sync=True)


class _History(Struct):
    actions: list[Action] = []
    choices: Choices | None = None
    votes: list[Vote] = []


class _Reader(Struct):
    key: int
    packed: bytes
    languages: tuple[str, ...]


class _Logged(Struct):
    envelope: Envelope
    arrival: float
    offset: int


class _Reject(Struct):
    raw: bytes
    origin: str
    reason: str
    at: float


class _FromFormat1:
    """Each entry leaves its old table in the commit that gives it its new place."""

    def __init__(self, transaction: Transaction, now: float) -> None:
        self._transaction, self._now, self._log = transaction, now, LocalLog(transaction.database)
        self._readers = ReaderStore(transaction)
        self._statistics = Statistics(transaction)
        self._outputs = Outputs()
        self._latest = max(self._old("last_arrival", 0.0), self._old("feedback_clock", 0.0))
        self._arrival = max(now, self._latest)  # of every action, since format 1 did not keep that

    def run(self) -> None:
        self._move_readers()
        self._move_what_waits()
        self._move_rejects()
        for name in _TABLES_DROPPED:
            Table(self._transaction, name, bytes, bytes).clear()
        self._transaction.commit()
        self._transaction.database.purge(
            b""
        )  # or a reader who is erased later would stay in the old tables' files
        self._move_cells()

    def _old(self, name: str, default: Any) -> Any:
        return Cell(self._transaction.database, name, Any, default).value

    def _drained(self, name: str, key: type[_K], value: type[_V]) -> Iterator[tuple[_K, _V]]:
        table = Table(self._transaction, name, key, value)
        entries = table.items()
        while some := list(islice(entries, _AT_ONCE)):
            for entry in some:
                del table[entry[0]]
                yield entry
            self._log.append(self._outputs, self._transaction, sync=False)
            self._outputs = {}

    def _send(self, stream: Stream, messages: Sequence[object]) -> None:
        self._outputs.setdefault(stream, []).extend(messages)

    def _move_readers(self) -> None:
        """They keep the observations that the counters have. The first review folds each again."""
        old_readers = Table(self._transaction, "readers", str, _Reader)
        for who, at in self._drained("erased", bytes, float):
            self._readers.erased[who] = Erased(at)
            self._send(ERASES, [Erasure(who, at, at)])
        for id, history in self._drained("histories", str, _History):
            old, who = old_readers[id], hash_of(id)
            del old_readers[id]
            counted = np.frombuffer(old.packed, _OBSERVATION_1)
            observations = np.zeros(len(counted), OBSERVATION)
            observations[list(_OBSERVATION_1.names or ())] = counted
            kept: list[Interaction] = [*history.actions, *filter(None, [history.choices]), *history.votes]
            pages = self._readers.write_pages(who, [(one, self._arrival) for one in kept], 0)
            reader = Reader(
                id,
                old.key,
                history.choices,
                observations.tobytes(),
                old.languages,
                pages,
                len(history.actions),
            )
            reader.latest = max(one.at for one in kept)
            self._readers.readers[who] = reader
            for vote in history.votes:
                add_votes(
                    self._statistics, VoteChange(0, vote.item, fold(vote.label), is_anonymous(id), vote.vote)
                )

    def _move_what_waits(self) -> None:
        pairing = self._old("pairing", {})
        for number, steps in self._drained("steps", int, bytes):
            pairs = pairs_in(np.frombuffer(steps, STEP))
            if number < pairing["until"] and pairing["after"] >= 0:  # some items have had them
                pairs = pairs[pairs["item"] > pairing["after"]]
            self._send(COUNTERS, list(pair_changes(0, pairs)))
        for (id, _), waiting in self._drained("inbox", tuple[str, int], list[Interaction]):
            self._send(READERS, [Arrival(hash_of(id), id, one, self._arrival) for one in waiting])
        for offset, logged in self._drained("log", int, _Logged):
            if offset >= self._old("positions", {}).get("local", 0):
                self._send(
                    _stream_of(logged.envelope),
                    [Logged(logged.envelope, logged.arrival, LOCAL_PARTITION, offset)],
                )

    def _move_rejects(self) -> None:
        topics = {label.partition("/")[0] for label in self._old("positions", {})}
        for number, old in self._drained("rejects", int, _Reject):
            is_from_kafka = bool(old.raw) and old.origin.partition(":")[0] in topics
            id = digest((old.origin, old.raw, *([] if is_from_kafka else [old.at, number])))
            was_sent = number < self._old("rejects_forwarded", 0)
            self._send(COUNTERS, [Reject(old.raw, old.origin, old.reason, old.at, id, was_sent)])

    def _move_cells(self) -> None:
        """This is written in one commit with the end of the migration."""
        transaction, totals = self._transaction, self._statistics.totals
        totals.readers = self._old("reader_count", 0)
        totals.newest_feedback = self._old("feedback_clock", 0.0)
        self._statistics.totals = totals
        if self._old("was_shared", False):  # it kept the lists of its own partitions only
            Cell[object](transaction, "sweep", Any, None).value = Sweep("reweigh")
        header, store = Header(transaction), ContentStore(transaction)
        header.model_is_unshared.value = bool(self._old("model_version", 0))
        header.clock.value = Readings(self._latest)
        last = LastTraining(self._old("training", ""), self._old("trained_at", 0.0))
        Cell(transaction, "last_training", LastTraining, last).value = last
        for kind in ("content", "feedback"):  # the features topic is read again
            offsets = {
                label: at
                for label, at in self._old("positions", {}).items()
                if label.partition("/")[0].endswith(f".{kind}")
            }
            Cell[object](transaction, f"positions/{kind}", Any, None).value = {
                label: (at, -1, at) for label, at in offsets.items()
            }
        first_arrival = self._now
        for id, record in store.records.items():
            first_arrival = min(first_arrival, record.reset.arrival if record.reset else self._now)
            if any(
                stamp and stamp.partition == LOCAL_PARTITION
                for stamp in (record.reset, record.picked, *record.edits.values())
            ):
                store.unsent_records[id] = True
        for key, row in store.searches.items():
            if row.stamp.partition == LOCAL_PARTITION:
                store.unsent_searches[key] = True
        if header.settings.value:
            settings = json.loads(header.settings.value)
            if not settings["pixel"]["trusted_proxies"]:  # the default of the time, which nobody chose
                del settings["pixel"]["trusted_proxies"]
            header.settings.value = json.dumps(settings)
            store.vector_space.value = settings["embedding"]["model"]
            if settings["split"] and not store.split_since.value:  # it is as old as the store
                store.split_since.value = first_arrival


def _stream_of(envelope: Envelope) -> Stream:
    try:
        return CONTENT if isinstance(parse_event(envelope.raw), ContentEvent) else FEEDBACK
    except BadEventError:
        return CONTENT
