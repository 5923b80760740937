"""A worker's connection to Kafka: the topics that it reads whole, and what it sends on."""

from collections.abc import Sequence
from contextlib import ExitStack

from confluent_kafka import KafkaException

from recsys_core.store.database import Database
from schemas.errors import UnavailableError
from streams.kafka.cluster import Cluster, Partition, cause
from streams.kafka.records import Decode
from streams.kafka.source import KafkaSource
from streams.kafka.topics import Topic
from streams.runtime.topology import Stream
from streams.service.catching_up import Passed


class KafkaLink:
    def __init__(self, cluster: Cluster, database: Database, opened: ExitStack) -> None:
        self.cluster, self._database, self._opened = cluster, database, opened
        self.sources: list[KafkaSource] = []

    def source(self, topic: Topic, limits: Stream, decode: Decode) -> KafkaSource:
        self.sources.append(source := KafkaSource(self.cluster, topic, limits, decode, self._database))
        self._opened.callback(source.close)
        return source

    def partitions(self, more: Sequence[Topic] = ()) -> list[Partition]:
        """Those of our sources' topics as they are now."""
        if problem := self.cluster.health.problem:  # asking would only wait
            raise UnavailableError(problem)
        try:
            return self.cluster.partitions(*(source.topic for source in self.sources), *more)
        except KafkaException as error:
            raise UnavailableError(f"Kafka: {cause(error)}") from error

    def lag(self, partitions: list[Partition]) -> int:
        return sum(source.lag(partitions) for source in self.sources)

    def passed(self) -> Passed:
        """A test for whether we have read as far as the topics reach now. One may be made anew meanwhile."""
        goal = {one.label: one.end for one in self.partitions()}
        return lambda: (
            not self.lag(
                [one._replace(end=min(one.end, goal.get(one.label, one.end))) for one in self.partitions()]
            )
        )
