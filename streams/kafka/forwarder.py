"""Sends on to Kafka what waits for it in the store. A crash may send something twice, and loses nothing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice

from confluent_kafka import KafkaException
from msgspec import json

from recsys_core.catalogue.features import digest
from recsys_core.catalogue.incoming import Envelope, Reject
from recsys_core.content.catalogue import Catalogue
from recsys_core.queries.as_events import record_events, search_event
from recsys_core.readers.changes import Change
from recsys_core.store.database import Database
from recsys_core.store.tables import Transaction
from schemas.errors import UnavailableError
from streams.kafka.cluster import Cluster
from streams.kafka.records import KafkaInlet, produce
from streams.runtime.local_log import LocalLog
from streams.runtime.topology import CONTENT, COUNTERS, Stream

_RECORDS_AT_ONCE = 200


class Forwarder:
    name, seconds = "forwarder", 1.0

    def __init__(
        self,
        cluster: Cluster,
        database: Database,
        log: LocalLog,
        streams: Sequence[Stream],
        catalogue: Callable[[], Catalogue],
        has_merged: Callable[[], bool],
    ) -> None:
        self._cluster = cluster
        self._database = database
        self._log = log
        self._catalogue = catalogue
        self._has_merged = has_merged
        self._queues = {stream: log.queue(stream) for stream in streams}
        self._may_have_unsent = True  # items and search rows that came in without Kafka
        self.problem: str | None = None

    def waiting(self) -> int:
        return sum(map(len, self._queues.values())) + self._may_have_unsent

    def is_due(self) -> bool:
        return not self.problem and any(queue.is_ready() for queue in self._queues.values())

    def step(self) -> bool:
        try:
            worked, self.problem = any([*map(self._forward, self._queues), self._send_unsent()]), None
        except UnavailableError as error:
            if self._database.write_error or self._database.damage:
                raise
            worked, self.problem = False, str(error)
            with suppress(KafkaException):
                self._cluster.set_up_topics([self._cluster.topics.dead])  # it may have been deleted
        return worked

    def _forward(self, stream: Stream) -> bool:
        if not self._queues[stream].is_ready():
            return False
        batch, transaction = self._queues[stream].batch(), Transaction(self._database)
        # Changes to the counters are left over from running alone. The readers are counted anew on Kafka.
        produce(
            self._cluster, stream, [message for message in batch.messages if not isinstance(message, Change)]
        )
        batch.acknowledge(transaction)
        transaction.commit()
        batch.release()
        return True

    def _send_unsent(self) -> bool:
        """Only once we have read the topic: a record that we send wins over earlier ones of the same time."""
        if not (self._may_have_unsent and self._has_merged()):
            return False
        store, transaction = self._catalogue().store.on(self._database), Transaction(self._database)
        ids = [id for id, _ in islice(store.unsent_records.items(), _RECORDS_AT_ONCE)]
        searches = [key for key, _ in islice(store.unsent_searches.items(), _RECORDS_AT_ONCE)]
        events = [
            (id, event) for id in ids for event in record_events(id, store.records[id], store.sources.get(id))
        ]
        events += [(key[0], search_event(store.searches[key])) for key in searches]
        keyed = [(key, Envelope(json.encode(event), "the data folder", event["at"])) for key, event in events]
        refused = KafkaInlet(self._cluster).append(CONTENT, keyed) if keyed else {}
        for id in ids:
            del store.unsent_records.on(transaction)[id]
        for key in searches:
            del store.unsent_searches.on(transaction)[key]
        now = self._catalogue().clock()
        lost = ((keyed[number][1], reason) for number, reason in refused.items())
        self._log.append(
            {COUNTERS: [Reject(one.raw, one.origin, why, now, digest(one.raw)) for one, why in lost]},
            transaction,
            sync=False,
        )
        self._may_have_unsent = bool(ids or searches)
        return self._may_have_unsent
