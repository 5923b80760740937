"""Moving readers between a worker's own store and Kafka, when --share is given or taken away."""

import math
from itertools import islice

from msgspec.structs import replace

from recsys_core.catalogue.incoming import Reject
from recsys_core.content.header import Header
from recsys_core.counters.store import Statistics
from recsys_core.readers.changes import COUNTING, CountChanges
from recsys_core.readers.messages import (
    AliasTransfer,
    EarlyEvent,
    Erasure,
    ReaderMessage,
    Recount,
    Transfer,
    generation_after,
    moved_back,
)
from recsys_core.readers.store import ReaderStore
from recsys_core.store.database import Database
from recsys_core.store.tables import Transaction
from recsys_core.times.event_times import EventTimes
from streams.kafka.changelog import gather, read_whole
from streams.kafka.cluster import Cluster
from streams.kafka.positions import Position
from streams.kafka.records import unpacking
from streams.kafka.source import positions_in
from streams.processors.readers import Review, review_in
from streams.runtime.local_log import LocalLog
from streams.runtime.topology import COUNTERS, DEAD, READERS
from streams.sinks.fencing import WriterStore

_AT_ONCE = 200


def hand_over(database: Database, log: LocalLog) -> None:
    """Move them into the local log, which is sent on. Histories merge, so two stores may have the same."""
    transaction = Transaction(database)
    header, statistics = Header(transaction), Statistics(transaction)
    if not header.readers_are_in_kafka.value:
        # Only the rejected events cannot be counted again. The ids keep forgotten ones from coming back.
        rejects = [reject for _, reject in statistics.rejects.items()]
        rejects += [Reject(b"", "", "", 0.0, id) for id, _ in statistics.reject_ids.items()]
        statistics.clear()
        header.readers_are_in_kafka.value, positions_in(transaction, "counters-changelog").value = True, {}
        log.append({COUNTERS: rejects}, transaction)
    # What follows may be cut short, and then goes on at the next start.
    store, times = ReaderStore(transaction), EventTimes(transaction, "readers")
    erased, early, readers = store.erased.items(), times.early.items(), store.readers.items()
    aliases = store.aliases.items()
    earlier_ids = store.earlier_ids.items()
    while True:
        messages: list[ReaderMessage] = []
        for who, erasure in islice(erased, _AT_ONCE):
            arrival = max(erasure.until, erasure.arrival)  # or it would count as one from a fast clock
            messages.append(Erasure(who, erasure.until, arrival, is_copied=True))
            del store.erased[who]
        for key, first in islice(early, _AT_ONCE):
            messages.append(EarlyEvent(key, key, first, times.latest.value))
            del times.early[key]
        for who, own in islice(aliases, _AT_ONCE):
            messages.append(AliasTransfer(who, own))
            del store.aliases[who]
        for pair, _ in islice(earlier_ids, _AT_ONCE):  # the aliases make them again
            del store.earlier_ids[pair]
        for who, reader in islice(
            readers, 0 if messages else _AT_ONCE
        ):  # after the erases, which may concern them
            pages = store.pages_of(who, reader)
            for page in pages:
                unmoved = [(one, arrival) for one, arrival in page if not one.was]
                messages.append(Transfer(who, reader.id, reader.key, reader.languages, unmoved))
                # Kafka may know of an erase or another alias of the id that they came from.
                messages += [moved_back(one, arrival) for one, arrival in page if one.was]
            store.write_pages(who, [], 0, pages)
            del store.readers[who]
        if not (messages or transaction.changes):
            return
        transaction.request_purge()
        log.append({READERS: messages}, transaction, sync=False)


def take_back(database: Database, cluster: Cluster, log: LocalLog) -> None:
    """Make a store whole again. The other workers should be stopped, unless it is a copy for a backup."""
    # What is on its way to a partition is read first, since it may get there meanwhile. Repeats merge.
    _queue_readers_topic(cluster, log)
    gather(cluster, cluster.topics.histories, database)
    _queue_readers_topic(cluster, log)  # a history may have left one partition for another meanwhile
    transaction = Transaction(database)
    times = EventTimes(transaction, "readers")
    if next(times.early.items(), None):
        times.latest.value = math.inf  # the partitions knew how far ahead those events were
    # The feedback topic is read again too.
    feedback = cluster.partitions(cluster.topics.feedback)
    positions_in(transaction, "feedback").value = {
        one.label: Position(one.start, -1, one.start) for one in feedback
    }
    Header(transaction).readers_are_in_kafka.value = False
    WriterStore(transaction, cluster.prefix).token.value = ""
    # The statistics are from another moment than the readers, so they are counted again.
    statistics = Statistics(transaction)
    generation = generation_after(statistics.totals.generation)
    statistics.totals = replace(statistics.totals, ignored_fields={})
    review_in(transaction).value = Review(generation=generation, is_requested=True, counting=COUNTING)
    log.append({COUNTERS: [CountChanges(generation, 0)]}, transaction)


def _queue_readers_topic(cluster: Cluster, log: LocalLog) -> None:
    for messages in map(unpacking(READERS), read_whole(cluster, cluster.topics.readers)):
        log.append({READERS: [one for one in messages if not isinstance(one, Recount)]}, sync=False)


def queue_dead_letters(database: Database, log: LocalLog) -> None:
    """For the events that were rejected while Kafka was not there."""
    statistics, letters = Statistics(transaction := Transaction(database)), []
    for number, reject in statistics.rejects.items():
        if not reject.is_dead_letter:
            statistics.rejects[number] = replace(reject, is_dead_letter=True)
            letters.append(reject)
    log.append({DEAD: letters}, transaction)
