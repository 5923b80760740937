"""Keeps the readers of one partition, or of all, and sends the counters what changes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from recsys_core.catalogue.features import digest
from recsys_core.catalogue.partitions import LEADING_PARTITION, PARTITIONS
from recsys_core.catalogue.record import Stamp
from recsys_core.counters.rejects import ForgetExpired, ForgetReader
from recsys_core.counters.store import Totals
from recsys_core.readers.aliases import Aliases, Login
from recsys_core.readers.changes import COUNTING, CountChanges, panel_key, panel_limit
from recsys_core.readers.folding import Folding, News, Rules, digest_of
from recsys_core.readers.history import Action, Retention, as_sent, retention_at
from recsys_core.readers.messages import (
    AliasArrival,
    AliasTransfer,
    Arrival,
    EarlyEvent,
    Erasure,
    Linked,
    Moved,
    ReaderMessage,
    Recall,
    Recount,
    Transfer,
    generation_after,
    recount_all,
)
from recsys_core.readers.moving import Moving
from recsys_core.readers.store import Erased, Reader, ReaderStore
from recsys_core.similarity.index import ContentIndex
from recsys_core.store.tables import Cell, Transaction
from recsys_core.times.clock import Correction, StoreClock
from recsys_core.times.event_times import SKEW_SECONDS, EventTimes
from schemas.settings import Settings
from schemas.times import DAY
from streams.runtime.processor import Processor
from streams.runtime.topology import COUNTERS, ERASES, READERS, Gap, Outputs

_REVIEWED_AT_ONCE = 1_000
_REFOLDED_ACTIONS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Surroundings:
    """What the processors of all partitions read, and whom they tell."""

    settings: Settings
    time: StoreClock
    index: Callable[[], ContentIndex]
    totals: Callable[[], Totals]
    listeners: list[Callable[[list[Reader]], None]] = field(default_factory=list)


class Review(Struct, frozen=True):
    """What the last pass over all readers held them to. Another is due when any of it has moved."""

    rules: int = 0
    retention: Retention = Retention()
    generation: int = 0
    is_requested: bool = False
    correction: Correction | None = None  # until the pass that applies it has ended
    counting: int = 0


def review_in(transaction: Transaction) -> Cell[Review]:
    return Cell(transaction, "review", Review, Review())


class Readers(Processor):
    def __init__(
        self, transaction: Transaction, around: Surroundings, partition: int = LEADING_PARTITION
    ) -> None:
        self.transaction, self._around, self._partition = transaction, around, partition
        self._store, self._times = ReaderStore(transaction), EventTimes(transaction, "readers")
        self._review = review_in(transaction)
        self._committed_review, self._rules = self._review.value, digest_of(around.settings.feedback)
        self._pass: tuple[Retention, Iterator[tuple[bytes, Reader | Aliases]]] | None = None
        self._changed: list[Reader] = []
        self._moving = Moving(self._store)

    def is_due(self) -> bool:
        """Once for each day that a limit moves, or more often under a short retention. Any thread may ask."""
        last, step = self._committed_review, DAY * min(1, self._around.settings.feedback.retention_days / 10)
        has_moved = any(
            abs(new - old) >= step for new, old in zip(self._retention(), last.retention, strict=True)
        )
        return has_moved or last.is_requested or (last.rules, last.counting) != (self._rules, COUNTING)

    def process(self, messages: Sequence[ReaderMessage | Gap]) -> Outputs:
        outputs: Outputs = {READERS: [], COUNTERS: [], ERASES: []}
        now, news, newest = self._around.time(), dict[bytes, News](), 0.0
        if self._review.value.counting != COUNTING:
            self._review.value = replace(self._review.value, counting=COUNTING)
            if next(self._store.readers.items(), None):
                outputs[READERS] += recount_all(generation_after(self._review.value.generation))
        for message in messages:
            if type(message) is Arrival:
                interaction, arrival = message.interaction, message.arrival
                if not self._times.latest.value < interaction.at <= arrival <= now + SKEW_SECONDS:
                    at, arrival, *_ = self._settled(
                        message.reader_hash, as_sent(interaction), interaction.at, arrival, now
                    )
                    interaction = replace(interaction, at=at)
                own = news.get(message.reader_hash) or news.setdefault(
                    message.reader_hash, News(message.reader)
                )
                own.id = message.reader
                own.arrived.append((interaction, arrival))
                if interaction.at > newest and type(interaction) is Action:
                    newest = interaction.at
            else:
                self._take_other(message, now, news, outputs)
        retention = self._retention(newest)
        ended = self._review_some(retention, news) if self._pass or self.is_due() else None
        if news:
            self._fold(news, retention, now, outputs)
        if ended:
            self._end_review(ended, now, outputs)
        moving, self._moving = self._moving, Moving(self._store)
        outputs[READERS] += moving.messages
        if moving.dropped_something:
            self.transaction.request_purge()
        return outputs

    def committed(self) -> None:
        for listener in self._around.listeners if self._changed else ():
            listener(self._changed)
        self._changed, self._committed_review = [], self._review.value

    def _retention(self, newest: float = 0.0) -> Retention:
        around = self._around
        return retention_at(
            around.time.settled(), max(newest, around.totals().newest_feedback), around.settings
        )

    def _settled(
        self,
        reader_hash: bytes,
        event: object,
        at: float,
        arrival: float,
        now: float,
        takes_down: bool = False,
    ) -> Stamp:
        return self._times.settle(
            Stamp(at, arrival, 0, 0),
            now,
            lambda: reader_hash[:1] + digest((reader_hash, event, at)),
            takes_down,
        )

    def _take_other(
        self, message: ReaderMessage | Gap, now: float, news: dict[bytes, News], outputs: Outputs
    ) -> None:
        match message:
            case Erasure():
                self._erase(message, now, news, outputs)
            case Transfer():
                own = news.setdefault(message.reader_hash, News(message.reader))
                own.id = message.reader
                own.key = message.key
                own.languages = message.languages
                own.must_merge = True
                own.arrived += message.page
            case AliasArrival(who, was, login):
                at, arrival, *_ = self._settled(who, login, login.at, message.arrival, now)
                self._moving.add(who, Aliases(was, (Login(at, login.reader),), used=arrival))
                news.setdefault(who, News(was)).must_merge = True
            case AliasTransfer(who, aliases):
                self._moving.add(who, aliases)
                news.setdefault(who, News(aliases.id)).must_merge = True
            case Linked():
                self._moving.link(message)
            case Moved():
                own = news.setdefault(message.reader_hash, News(""))
                own.id = message.reader
                own.arrived.append((message.interaction, message.arrival))
            case Recall():
                self._moving.pass_on(message)
                own = news.setdefault(message.reader_hash, News(""))
                own.must_merge, own.recalls = True, (*own.recalls, message)
            case EarlyEvent():
                self._times.early[message.key] = message.first
                self._times.latest.value = max(self._times.latest.value, message.latest_stated)
            case Recount():
                self._request_review(message, now, outputs)
            case Gap():  # the counters may have lost something, or have what we have lost
                outputs[READERS] += recount_all(generation_after(self._review.value.generation))

    def _erase(self, erasure: Erasure, now: float, news: dict[bytes, News], outputs: Outputs) -> None:
        who = erasure.reader_hash
        at, arrival, *_ = self._settled(who, "erase", erasure.at, erasure.arrival, now, erasure.by_name)
        if is_new := at > (self._store.erased.get(who) or Erased()).until:
            # An export gives an erase just before the actions that came after it.
            self._store.erased[who] = Erased(at, arrival if erasure.by_name else math.nextafter(arrival, 0))
            outputs[ERASES] += [] if erasure.is_copied else [Erasure(who, at, arrival)]
            self._moving.erase(who, self._store.erased[who])
        if is_new or not erasure.is_copied:
            news.setdefault(who, News("")).must_merge = True
            outputs[COUNTERS].append(ForgetReader(who))

    def _request_review(self, recount: Recount, now: float, outputs: Outputs) -> None:
        old, correction = self._review.value, recount.correction
        if recount.generation > old.generation:  # every partition of the counters must hear of it
            outputs[COUNTERS] += [CountChanges(recount.generation, number) for number in range(PARTITIONS)]
        if correction and correction != old.correction:
            for who, erased in self._store.erased.items():
                if erased.arrival > now:
                    self._store.erased[who] = Erased(
                        *(correction.applied_to(time, now) for time in (erased.until, erased.arrival))
                    )
            self._moving.correct(partial(correction.applied_to, now=now), now)
            for event, first in self._times.early.items():
                at = correction.applied_to(first.at, now, early=True)
                self._times.early[event] = first._replace(at=at, arrival=at)
        generation, self._pass = max(old.generation, recount.generation), None
        self._review.value = replace(
            old, generation=generation, is_requested=True, correction=correction or old.correction
        )

    def _review_some(self, retention: Retention, news: dict[bytes, News]) -> Retention | None:
        """Add the next readers who are outdated. At the end of the pass, return what it held them to."""
        retention, readers = self._pass = self._pass or (
            retention,
            chain(self._store.readers.in_pages(), self._store.aliases.in_pages()),
        )
        review, now, actions = self._review.value, self._around.time(), 0
        limit = panel_limit(self._around.totals().returning)
        for _ in range(_REVIEWED_AT_ONCE):
            if not (found := next(readers, None)):
                return retention
            who, reader = found
            if isinstance(reader, Aliases):
                self._moving.expire(who, retention.arrived_from)
                continue
            is_current = (reader.rules, reader.generation) == (self._rules, review.generation)
            is_current &= reader.is_in_panel == (panel_key(who) < limit)
            if not (is_current and retention.keeps(*reader.expires_by)) or (
                review.correction and reader.latest > now
            ):
                news.setdefault(who, News(reader.id)).must_merge = True
                if (actions := actions + reader.actions) > _REFOLDED_ACTIONS_AT_ONCE:
                    break
        return None

    def _end_review(self, retention: Retention, now: float, outputs: Outputs) -> None:
        for event, first in self._times.early.items():
            if first.arrival < retention.arrived_from:
                del self._times.early[event]
        if self._partition == LEADING_PARTITION:
            outputs[COUNTERS].append(ForgetExpired(retention.arrived_from, now))
        self._review.value = Review(self._rules, retention, self._review.value.generation, counting=COUNTING)
        self._pass = None

    def _fold(self, news: dict[bytes, News], retention: Retention, now: float, outputs: Outputs) -> None:
        review, index = self._review.value, self._around.index()
        corrected = partial(review.correction.applied_to, now=now) if review.correction else None
        limit = panel_limit(self._around.totals().returning)
        rules = Rules(
            self._around.settings.feedback, retention, review.generation, limit, index.language_of, corrected
        )
        folding = Folding(self._store, rules, self._moving)
        for who in sorted(news):  # RocksDB is faster in the order of its keys
            folding.fold(who, news[who])
        outputs[COUNTERS] += folding.finish()
        self._changed = [reader for _, reader in folding.folded if reader.id]
        if folding.dropped_something:
            self.transaction.request_purge()
