"""Bringing stores up to date from a compacted changelog."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing

from confluent_kafka import KafkaException, Message

from recsys_core.store.database import Database
from recsys_core.store.tables import CELLS, Cell, Transaction
from schemas.errors import UnavailableError
from schemas.limits import MIB
from streams.kafka.cluster import Cluster, Partition, cause
from streams.kafka.positions import Position, poll, resume
from streams.kafka.records import as_changes
from streams.kafka.topics import Topic
from streams.runtime.topology import Stream

_LIMITS = Stream("changelog", None, batch_bytes=16 * MIB)
_PATIENCE_SECONDS = 60


def replayed(source: Transaction | Database, partition: int) -> Cell[dict[str, Position]]:
    """How much of the changelog a store has, by the partition's label. It is not in the changelog itself."""
    return Cell(source, f"changelog/{partition}", dict[str, Position], {})


class Replay:
    """Reads each partition from where its store stands, to where the partition ended when we began."""

    def __init__(self, cluster: Cluster, topic: Topic, stores: Mapping[Partition, Database]) -> None:
        self._consumer = cluster.consumer()
        self._stores = {partition.number: (partition, store) for partition, store in stores.items()}
        self._positions = {
            one.number: resume(
                topic, one, replayed(store, one.number).value.get(one.label, Position()), False
            )[0]
            for one, store in stores.items()
        }
        self._consumer.assign([position.in_(topic, number) for number, position in self._positions.items()])

    @property
    def unfinished(self) -> set[int]:
        return {n for n, (partition, _) in self._stores.items() if self._positions[n].reached < partition.end}

    def step(self, wait: float) -> list[int]:
        """Return the partitions whose stores lacked something."""
        polled = poll(
            self._consumer, wait, _LIMITS, {number: self._positions[number] for number in self.unfinished}
        )
        for number, position in polled.positions.items():
            partition, store = self._stores[number]
            transaction, changes = Transaction(store), as_changes(polled.records[number])
            transaction.changes |= changes
            replayed(transaction, number).value = {partition.label: position}
            transaction.commit()
            self._positions[number] = position
        return [number for number, records in polled.records.items() if records]

    def close(self) -> None:
        self._consumer.close()


def read_whole(cluster: Cluster, topic: Topic) -> Iterator[list[Message]]:
    """All that it holds now, some records at a time."""
    try:
        with closing(cluster.consumer()) as consumer:
            partitions, heard_at = cluster.partitions(topic), time.monotonic()
            positions = {one.number: Position(one.start, -1, one.start) for one in partitions}
            consumer.assign([position.in_(topic, number) for number, position in positions.items()])
            while any(positions[one.number].reached < one.end for one in partitions):
                polled = poll(consumer, 0.1, _LIMITS, positions)
                yield [record for records in polled.records.values() for record in records]
                positions = positions | polled.positions
                heard_at = time.monotonic() if polled.positions else heard_at
                if time.monotonic() > heard_at + _PATIENCE_SECONDS:
                    raise UnavailableError(f"Kafka: {topic.name} does not answer")
    except KafkaException as error:
        raise UnavailableError(f"Kafka: cannot read {topic.name}: {cause(error)}") from error


def gather(cluster: Cluster, topic: Topic, store: Database) -> None:
    """Read the tables of every partition into one store."""
    for records in read_whole(cluster, topic):
        store.write({key: value for key, value in as_changes(records) if not key.startswith(CELLS)})
