"""Swaps the changes to the keys with other workers, through one partition of the features topic.

It reads that partition whole at each start, and sends whatever the store has and the topic lacks.
"""

import threading
import time
from contextlib import suppress

from confluent_kafka import KafkaError, KafkaException
from msgspec import DecodeError, msgpack

from recsys_core.catalogue.features import digest
from recsys_core.store.database import Database
from schemas.errors import UnavailableError
from streams.kafka.cluster import Cluster, cause, close
from streams.kafka.positions import Position, poll
from streams.kafka.records import as_broadcasts, produce
from streams.processors.broadcasts import API_KEY
from streams.runtime.topology import FEATURES, Broadcast
from streams.service.keys import KeyChange, Keys

_PARTITION = 1  # not the leading one, which holds the models
_LOOK_EVERY_SECONDS, _RETRY_SECONDS, _PATIENCE_SECONDS = 2, 0.5, 10
_NO_TOPIC = (KafkaError.UNKNOWN_TOPIC_OR_PART, KafkaError.TOPIC_AUTHORIZATION_FAILED)

_decode = msgpack.Decoder(KeyChange).decode


class KeyExchange:
    name, seconds = "keys", 0.1

    def __init__(self, keys: Keys, database: Database, cluster: Cluster, needs_topic: bool) -> None:
        """A worker that no longer shares can do without the topic."""
        self._keys, self._database, self._cluster, self._needs_topic = keys, database, cluster, needs_topic
        self._topic, self._lock = cluster.topics.features, threading.Lock()
        # Keys are sent outside transactions, so a dead worker's open one need not hold them up.
        self._consumer = cluster.consumer({"isolation.level": "read_uncommitted"})
        self._label: str | None = None  # of the partition, while we are reading it
        self._position, self._look_at = Position(), 0.0
        self._in_topic: set[KeyChange] = set()
        keys.is_current = False

    def close(self) -> None:
        close(self._consumer)

    def waiting(self) -> int:
        return len(self._keys.changes - self._in_topic) or not self._keys.is_current

    def is_due(self) -> bool:
        return False

    def step(self) -> bool:
        try:
            if time.monotonic() >= self._look_at:
                self.exchange()
            else:
                self._follow()
        except UnavailableError:  # the sources report an outage
            if self._database.write_error or self._database.damage:
                raise
            self._look_at = time.monotonic() + _RETRY_SECONDS
        return False

    def exchange(self) -> None:
        """Return once the store and the topic hold the same. Raises UnavailableError."""
        with self._lock:
            try:
                self._read_to_end()
            except KafkaException as error:
                self._label = None
                if self._needs_topic or error.args[0].code() not in _NO_TOPIC:
                    raise UnavailableError(f"Kafka: {cause(error)}") from error
                self._in_topic = set(self._keys.changes)  # there is no one to tell
            self._keys.is_current = True
            if unsent := self._keys.changes - self._in_topic:
                produce(self._cluster, FEATURES, [_as_broadcast(change) for change in unsent])
                self._in_topic = self._in_topic | unsent
            self._look_at = time.monotonic() + _LOOK_EVERY_SECONDS

    def _follow(self) -> None:
        with self._lock:
            try:
                while self._label and self._read(0):
                    pass
            except KafkaException:
                self._label, self._look_at = None, 0.0

    def _read_to_end(self) -> None:
        if self._needs_topic and not self._label:
            self._cluster.set_up_topics([self._topic])
        found = [one for one in self._cluster.partitions(self._topic) if one.number == _PARTITION]
        if not found:
            raise KafkaException(KafkaError(KafkaError.UNKNOWN_TOPIC_OR_PART))
        (partition,) = found
        if partition.label != self._label or partition.end < self._position.reached:  # it may lack any now
            self._position, self._in_topic = Position(partition.start, -1, partition.start), set()
            self._consumer.assign([self._position.in_(self._topic, _PARTITION)])
            self._label = partition.label
        heard_at = time.monotonic()
        while self._position.reached < partition.end:
            if self._read(0.05):
                heard_at = time.monotonic()
            elif time.monotonic() > heard_at + _PATIENCE_SECONDS:
                raise UnavailableError(f"Kafka: {self._topic.name} does not answer")

    def _read(self, wait: float) -> bool:
        polled = poll(self._consumer, wait, FEATURES, {_PARTITION: self._position})
        changes = set()
        for broadcast in as_broadcasts(polled.records.get(_PARTITION, [])):
            if broadcast.key.startswith(API_KEY):
                with suppress(DecodeError):
                    changes.add(_decode(broadcast.value or b""))
        self._keys.merge(changes)
        self._in_topic = self._in_topic | changes
        self._position = polled.positions.get(_PARTITION, self._position)
        return bool(polled.positions)


def _as_broadcast(change: KeyChange) -> Broadcast:
    """Each has a record key of its own, so that compaction never puts a grant in the place of a removal."""
    return Broadcast(API_KEY + digest(change).hex(), msgpack.encode(change), _PARTITION)
