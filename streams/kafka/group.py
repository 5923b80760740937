"""Our membership of the workers' consumer group, which gives out the parts."""

import time
from collections.abc import Callable, Iterable, Sequence

from confluent_kafka import OFFSET_END, Consumer, KafkaException, TopicPartition

from recsys_core.catalogue.parts import ALL_PARTS
from streams.kafka.cluster import Cluster


class Group:
    """It fetches nothing: every worker reads the whole features topic, whichever parts it has."""

    def __init__(
        self, cluster: Cluster, prefix: str, settings: str, assign: Callable[[frozenset[int]], None]
    ) -> None:
        self.name, self._topic, self._assign = f"{prefix}.workers", cluster.features.name, assign
        self._settings = settings  # a digest, which goes with each epoch
        self._consumer = cluster.consumer(
            {
                "group.id": self.name,
                "partition.assignment.strategy": "cooperative-sticky",  # a part that moves needs new lists
                "session.timeout.ms": 6_000,  # a killed worker keeps its parts that long; the least allowed
                "heartbeat.interval.ms": 1_000,
                "enable.partition.eof": False,
            }
        )
        self.joined = self.assigned = False
        self.problem: str | None = None  # until we are next given parts
        self._parts: set[int] = set()
        self.epochs: dict[int, int] = {}  # replaced whole, since other threads read it

    @property
    def settled(self) -> bool:
        return self.assigned and self.epochs.keys() == self._parts

    def join(self) -> None:
        self._consumer.subscribe(
            [self._topic], on_assign=self._gain, on_revoke=self._lose, on_lost=self._lose
        )
        self.joined = True

    def poll(self) -> bool:
        """Return whether our parts have changed."""
        before = set(self._parts), self.epochs
        if (message := self._consumer.poll(0)) is not None and (error := message.error()) and not self._parts:
            self.problem = f"{self.name}: {error.str()}"
        if unclaimed := self._parts - self.epochs.keys():
            self._claim(sorted(unclaimed))
        return before != (self._parts, self.epochs)

    def disagrees(self) -> bool:
        """Whether some part was last taken under other settings.

        Describing the group would tell too, but librdkafka can abort the process if that times out.
        """
        return any(found.metadata not in (None, "", self._settings) for found in self._committed(ALL_PARTS))

    def close(self) -> None:
        self._assign = lambda _: None
        self._consumer.close()

    def _gain(self, consumer: Consumer, partitions: Sequence[TopicPartition]) -> None:
        idle = [TopicPartition(self._topic, partition.partition, OFFSET_END) for partition in partitions]
        consumer.incremental_assign(idle)
        consumer.pause(idle)
        self._parts |= {partition.partition for partition in partitions} & ALL_PARTS
        self.assigned, self.problem = True, None
        self._assign(frozenset(self._parts))

    def _lose(self, _: Consumer, partitions: Sequence[TopicPartition]) -> None:
        self._parts -= {partition.partition for partition in partitions}
        self.epochs = {part: epoch for part, epoch in self.epochs.items() if part in self._parts}
        self.assigned = bool(self._parts)
        self._assign(frozenset(self._parts))

    def _committed(self, parts: Iterable[int]) -> list[TopicPartition]:
        return self._consumer.committed([TopicPartition(self._topic, part) for part in parts], timeout=3)

    def _claim(self, parts: list[int]) -> None:
        """A part's epoch is its committed offset, which we raise.

        The broker refuses the commit of a member that it has dropped, so a successor's epoch is higher.
        The clock keeps it so after Kafka has forgotten the group.
        """
        try:
            earlier = self._committed(parts)
            if any(found.error for found in earlier):
                return
            epochs = {found.partition: max(found.offset + 1, int(time.time() * 1000)) for found in earlier}
            offsets = [
                TopicPartition(self._topic, part, epoch, self._settings) for part, epoch in epochs.items()
            ]
            done = self._consumer.commit(offsets=offsets, asynchronous=False)
        except KafkaException:
            return  # a rebalance is under way
        self.epochs = self.epochs | {
            found.partition: epochs[found.partition] for found in done if not found.error
        }
