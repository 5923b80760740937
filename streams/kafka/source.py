"""A topic that this worker reads whole. Its positions live in the store, and commit with the state."""

import time
from collections.abc import Iterable
from contextlib import suppress

from confluent_kafka import KafkaException, TopicPartition
from msgspec.structs import replace

from recsys_core.store.database import Database
from recsys_core.store.tables import Cell, Transaction
from streams.kafka.cluster import Cluster, Partition, close
from streams.kafka.positions import NEW_TOPIC, LostOffsetError, Position, poll, resume
from streams.kafka.records import Decode
from streams.kafka.topics import STALE_SECONDS, Topic
from streams.runtime.processor import Batch
from streams.runtime.topology import Gap, Stream

_WAIT_SECONDS, _LOOK_EVERY_SECONDS = 0.2, 2
# Otherwise a busy topic is fetched hundreds of times a second, which costs the broker more than the records.
_IN_BULK = {"fetch.min.bytes": 256 * 1024, "fetch.wait.max.ms": 100}


def positions_in(source: Transaction | Database, kind: str) -> Cell[dict[str, Position]]:
    """By the labels of the partitions."""
    return Cell(source, f"positions/{kind}", dict[str, Position], {})


class KafkaSource:
    """It is also a task, which fetches a batch whenever the last one has been released."""

    seconds = 1.0

    def __init__(
        self, cluster: Cluster, topic: Topic, limits: Stream, decode: Decode, database: Database
    ) -> None:
        self.name, self.topic = f"source.{topic.kind}", topic
        self._cluster, self._limits, self._decode = cluster, limits, decode
        self._consumer = cluster.consumer(_IN_BULK if topic is cluster.topics.feedback else {})
        self.positions = positions_in(database, topic.kind).value  # as committed
        self._labels: dict[int, str] = {}  # of the partitions being read
        self._refused: set[int] = set()
        self._look_at = 0.0
        self._batch: Batch | None = None

    def is_ready(self) -> bool:
        return self._batch is not None

    def batch(self) -> Batch:
        return self._batch or Batch()

    def lag(self, partitions: Iterable[Partition]) -> int:
        """Some of them may be of other topics."""
        own = (one for one in partitions if one.label.startswith(f"{self.topic.name}/"))
        known = self.positions
        return sum(
            max(0, one.end - known[one.label].reached) if one.label in known else max(1, one.end)
            for one in own
        )

    def close(self) -> None:
        close(self._consumer)

    def is_due(self) -> bool:
        return self._batch is None

    def step(self) -> bool:
        try:
            if self._batch is None and time.monotonic() >= self._look_at:
                self._follow_topic()
            if self._batch is None:
                self._fetch()
        except KafkaException as error:
            self._labels, self._look_at = {}, 0.0  # what was polled is read again
            if isinstance(error, LostOffsetError):
                self._refused.add(error.partition)
            else:
                self._cluster.health.down(self._cluster.explained(error))
                time.sleep(_WAIT_SECONDS)
        return self._batch is None

    def _follow_topic(self) -> None:
        """Read from every partition that the topic has now."""
        if not self._labels:
            self._cluster.set_up_topics([self.topic, self._cluster.topics.dead])
        partitions, now = self._cluster.partitions(self.topic), time.time()
        if (labels := {partition.number: partition.label for partition in partitions}) != self._labels:
            moved, gaps = self._starting_points(partitions)
            self._consumer.assign([moved[label].in_(self.topic, number) for number, label in labels.items()])
            self._labels, self._refused = labels, set()
            self._offer(gaps, moved)
        elif any(self.positions[label].at < now - STALE_SECONDS / 10 for label in labels.values()):
            self._offer([], {label: replace(self.positions[label], at=now) for label in labels.values()})
        self._cluster.health.up()
        self._look_at = time.monotonic() + _LOOK_EVERY_SECONDS

    def _starting_points(self, partitions: list[Partition]) -> tuple[dict[str, Position], list[Gap]]:
        topic, known = self.topic, self.positions
        found = {
            one.label: resume(topic, one, known.get(one.label, Position()), one.number in self._refused)
            for one in partitions
        }
        gaps = [gap for _, gap in found.values() if gap]
        if known and not known.keys() & found.keys():
            gaps.append(
                Gap(
                    topic.name,
                    NEW_TOPIC,
                    mark=partitions[0].label,
                )
            )
        is_stale = any(known[label].at < time.time() - STALE_SECONDS for label in known.keys() & found.keys())
        if topic.is_compacted and (gaps or is_stale):  # its processor starts from nothing
            return {one.label: resume(topic, one, Position(), False)[0] for one in partitions}, [
                Gap(topic.name),
                *gaps,
            ]
        return {label: position for label, (position, _) in found.items()}, gaps

    def _fetch(self) -> None:
        labels = self._labels
        polled = poll(
            self._consumer,
            _WAIT_SECONDS,
            self._limits,
            {n: self.positions[label] for n, label in labels.items()},
        )
        if polled.positions:
            messages = self._decode([record for records in polled.records.values() for record in records])
            self._offer(
                messages,
                {labels[number]: position for number, position in polled.positions.items()},
                polled.full,
            )

    def _offer(
        self, messages: list[object] | list[Gap], moved: dict[str, Position], full: bool = False
    ) -> None:
        positions, labels = self.positions | moved, self._labels

        def acknowledge(transaction: Transaction) -> None:
            positions_in(transaction, self.topic.kind).value = positions

        def release() -> None:
            # The group gets a copy of the offsets, only so that Kafka's own tools can show our lag.
            offsets = [
                TopicPartition(self.topic.name, n, moved[label].reached)
                for n, label in labels.items()
                if label in moved
            ]
            with suppress(KafkaException):
                if not self.topic.is_compacted:
                    self._consumer.commit(offsets=offsets, asynchronous=True)
            self.positions, self._batch = positions, None

        self._batch = Batch(messages, acknowledge, release, full)
