"""A topic as a log. Its offsets live in the store, so that they commit with the state."""

import logging
import math
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from confluent_kafka import KafkaError, KafkaException, Message, TopicPartition

from recsys_core.pipeline.intake import Batch
from recsys_core.store.entries import Envelope, Logged, Reject
from schemas.errors import UnavailableError
from streams.kafka.cluster import Cluster, Outgoing, Partition, cause
from streams.kafka.topics import Topic
from streams.logs.base import is_full

log = logging.getLogger(__name__)

_LOOK_EVERY_SECONDS = 2
_ORIGIN, _SOURCE, _FILE_TIME = "seealso-origin", "seealso-source", "seealso-file-time"


def append_to(cluster: Cluster, topic: Topic, keyed: Sequence[tuple[str, Envelope]]) -> dict[int, str]:
    messages = [Outgoing(key, envelope.raw, _headers(envelope)) for key, envelope in keyed]
    reason = f"the event is larger than max.message.bytes of the topic {topic.name}"
    return dict.fromkeys(cluster.produce(topic, messages), reason)


class KafkaLog:
    def __init__(self, cluster: Cluster, topic: Topic, positions: Mapping[str, int]) -> None:
        self._cluster, self._topic = cluster, topic
        self._consumer = cluster.consumer()
        self._next = dict(positions)
        self._labels: dict[int, str] = {}  # of the partitions being read
        self._look_at = 0.0

    def append(self, keyed: Sequence[tuple[str, Envelope]]) -> dict[int, str]:
        return append_to(self._cluster, self._topic, keyed)

    def read(self, wait: float) -> Batch | None:
        try:
            if time.monotonic() >= self._look_at and (corrections := self._follow_topic()):
                return corrections
            return self._poll(wait)
        except KafkaException as error:
            self._cluster.health.down(self._cluster.explained(error))
            self._labels, self._look_at = {}, 0.0
            time.sleep(wait)
            return None

    def release(self, batch: Batch) -> None:
        """Copy the offsets to the consumer group, only so that Kafka's own tools can show our lag."""
        offsets = [
            TopicPartition(self._topic.name, number, batch.positions[label])
            for number, label in self._labels.items()
            if label in batch.positions
        ]
        if offsets:
            with suppress(KafkaException):
                self._consumer.commit(offsets=offsets, asynchronous=True)

    def ends(self) -> dict[str, int]:
        try:
            return {partition.label: partition.end for partition in self._cluster.partitions(self._topic)}
        except KafkaException as error:
            raise UnavailableError(f"Kafka: {cause(error)}") from error

    def close(self) -> None:
        self._consumer.close()

    def _follow_topic(self) -> Batch | None:
        """Read from every partition that the topic has now. Return a batch if positions had to move."""
        if not self._labels:
            self._cluster.set_up_topics([self._topic, self._cluster.dead])
        partitions = self._cluster.partitions(self._topic)
        labels = {partition.number: partition.label for partition in partitions}
        corrections = None
        if labels != self._labels:
            lost = [p for p in partitions if not p.start <= self._next.get(p.label, 0) <= p.end]
            moved, gaps = {p.label: p.start for p in lost}, [self._gap(p) for p in lost]
            if (known := self._topic.among(self._next)) and not set(known) & {*labels.values()}:
                moved = {p.label: p.start for p in partitions}
                gaps.append(
                    _loss(self._topic.name, "it is a new topic; what we had not read of the old one is lost")
                )
            corrections = Batch([], moved, gaps) if gaps else None
            offsets = self._next | moved
            self._consumer.assign(
                [
                    TopicPartition(self._topic.name, number, offsets.get(label, 0))
                    for number, label in labels.items()
                ]
            )
            self._labels, self._next = labels, offsets
        self._cluster.health.up()
        self._look_at = time.monotonic() + _LOOK_EVERY_SECONDS
        return corrections

    def _gap(self, partition: Partition) -> Reject:
        position = self._next.get(partition.label, 0)
        if position < partition.start:
            reason = (
                f"offsets {position} to {partition.start - 1} were deleted from Kafka before we read them"
            )
        else:
            reason = f"Kafka has lost offsets {partition.end} to {position - 1}; reading the partition again"
        return _loss(f"{self._topic.name}:{partition.number}", reason)

    def _poll(self, wait: float) -> Batch | None:
        records: list[Logged] = []
        positions: dict[str, int] = {}
        size = 0
        while not (full := is_full(len(records), size)):
            if (message := self._consumer.poll(0 if positions else wait)) is None:
                break
            error, number, offset = message.error(), message.partition() or 0, message.offset() or 0
            if error and error.code() != KafkaError._PARTITION_EOF:
                raise KafkaException(error)  # the records polled so far are read again
            positions[self._labels[number]] = offset if error else offset + 1
            if not error:
                records.append(self._logged(message, number, offset))
                size += len(records[-1].envelope.raw)
        self._next |= positions
        return Batch(records, positions, kinds=self._topic.kinds, full=full) if positions else None

    def _logged(self, message: Message, partition: int, offset: int) -> Logged:
        origin, source, file_time = f"{self._topic.name}:{partition}:{offset}", None, None
        with suppress(ValueError):  # anyone may produce, with any headers
            headers = {
                name: value
                for name, value in dict(message.headers() or ()).items()
                if isinstance(value, bytes)
            }
            origin = headers.get(_ORIGIN, b"").decode() or origin
            source = headers.get(_SOURCE, b"").decode() or None
            file_time = float(headers.get(_FILE_TIME, b""))
        if file_time is not None and not math.isfinite(file_time):
            file_time = None
        milliseconds = message.timestamp()[1]
        arrival = milliseconds / 1000 if milliseconds > 0 else time.time()
        return Logged(
            Envelope(message.value() or b"", origin, file_time, source=source), arrival, partition, offset
        )


def _loss(origin: str, reason: str) -> Reject:
    log.warning("%s: %s", origin, reason)
    return Reject(b"", origin, reason, time.time())


def _headers(envelope: Envelope) -> dict[str, str]:
    headers = {_ORIGIN: envelope.origin, _SOURCE: envelope.source, _FILE_TIME: envelope.file_time}
    return {name: str(value) for name, value in headers.items() if value is not None}
