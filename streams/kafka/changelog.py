"""Bringing stores up to date from a compacted changelog."""

import time
from collections.abc import Mapping
from contextlib import closing

from confluent_kafka import KafkaException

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
_GATHER_PATIENCE_SECONDS = 60


def replayed(source: Transaction | Database, partition: int) -> Cell[dict[str, Position]]:
    """How much of the changelog a store has, by the partition's label. It is not in the changelog itself."""
    return Cell(source, f"changelog/{partition}", dict[str, Position], {})


class Replay:
    """Reads each partition from where its store stands, to where the partition ended when we began."""

    def __init__(
        self, cluster: Cluster, topic: Topic, stores: Mapping[Partition, Database], with_cells: bool = True
    ) -> None:
        self._with_cells, self._consumer = with_cells, cluster.consumer()
        self._stores = {partition.number: (partition, store) for partition, store in stores.items()}
        self._positions = {
            one.number: resume(
                topic, one, replayed(store, one.number).value.get(one.label, Position()), False
            )[0]
            for one, store in stores.items()
        }
        self.changed: set[int] = set()  # the partitions whose stores lacked something
        self._consumer.assign([position.in_(topic, number) for number, position in self._positions.items()])

    @property
    def unfinished(self) -> set[int]:
        return {n for n, (partition, _) in self._stores.items() if self._positions[n].reached < partition.end}

    def step(self, wait: float) -> bool:
        """Return whether it got further."""
        polled = poll(
            self._consumer, wait, _LIMITS, {number: self._positions[number] for number in self.unfinished}
        )
        for number, position in polled.positions.items():
            partition, store = self._stores[number]
            transaction, changes = Transaction(store), as_changes(polled.records[number])
            transaction.changes |= (
                change for change in changes if self._with_cells or not change[0].startswith(CELLS)
            )
            if self._with_cells:
                replayed(transaction, number).value = {partition.label: position}
            transaction.commit()
            self._positions[number] = position
            self.changed.update([number] if changes else [])
        return bool(polled.positions)

    def close(self) -> None:
        self._consumer.close()


def gather(cluster: Cluster, topic: Topic, store: Database) -> None:
    """Read the tables of every partition into one store."""
    try:
        with closing(
            Replay(cluster, topic, dict.fromkeys(cluster.partitions(topic), store), with_cells=False)
        ) as replay:
            heard_at = time.monotonic()
            while replay.unfinished:
                heard_at = time.monotonic() if replay.step(0.1) else heard_at
                if time.monotonic() > heard_at + _GATHER_PATIENCE_SECONDS:
                    raise UnavailableError(f"Kafka: {topic.name} does not answer")
    except KafkaException as error:
        raise UnavailableError(f"Kafka: cannot read {topic.name}: {cause(error)}") from error
