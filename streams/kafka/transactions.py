"""A group member's log: one Kafka transaction holds a batch's outputs, its changelog and its offsets."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message, TopicPartition

from streams.kafka.changelog import replayed
from streams.kafka.cluster import Cluster, Partition
from streams.kafka.positions import Position
from streams.kafka.records import encode
from streams.kafka.topics import Topic
from streams.runtime.checkpoint import Work
from streams.runtime.topology import Outputs

# A worker that dies in a transaction holds up the readers of its outputs for about this long.
_TIMEOUT_SECONDS = 10


class Transactions:
    """After any error it must be replaced. The next one then completes or aborts what this one left."""

    def __init__(self, cluster: Cluster, id: str, changelog: Topic | None) -> None:
        self._topics, self._changelog = cluster.topics, changelog
        self._producer = cluster.producer(
            {
                "transactional.id": id,
                "transaction.timeout.ms": _TIMEOUT_SECONDS * 1000,
                "linger.ms": 20,
                "retry.backoff.ms": 20,
            }
        )
        _within_limit(lambda: self._producer.init_transactions(_TIMEOUT_SECONDS))
        # The member sets these before each commit.
        self.offsets: list[TopicPartition] = []
        self.membership: Any = None  # the broker refuses the offsets of a member that it has dropped
        self.changelog_partitions: Mapping[int, Partition] = {}

    @contextmanager
    def appending(self, outputs: Outputs, work: Work) -> Iterator[None]:
        producer, ends = self._producer, dict[int, int]()

        def note_end(_: KafkaError | None, record: Message) -> None:
            ends[record.partition() or 0] = (record.offset() or 0) + 1

        producer.begin_transaction()
        for stream, messages in outputs.items():
            topic, records = encode(self._topics, stream, messages)
            for key, value, headers, partition in records:
                producer.produce(topic.name, value, key, partition, headers=[*headers])
        for processor, batch in work if self._changelog else ():
            if self._changelog and processor.transaction.changes:
                name = self._changelog.name
                (*changes, (last_key, last_value)) = processor.transaction.changes.items()
                for key, value in changes:
                    producer.produce(name, value, key, batch.partition)
                producer.produce(name, last_value, last_key, batch.partition, on_delivery=note_end)
        _within_limit(self._commit)
        for processor, batch in work:
            if end := ends.get(batch.partition):
                changelog = self.changelog_partitions[batch.partition]
                position = Position(end, changelog.epoch, end, time.time())
                replayed(processor.transaction, batch.partition).value = {changelog.label: position}
        yield

    def _commit(self) -> None:
        # Offsets come last. So a next owner finds in the changelog all of a transaction that can yet commit.
        if self._producer.flush(_TIMEOUT_SECONDS):
            raise KafkaException(KafkaError(KafkaError._TIMED_OUT, "a transaction's records were not taken"))
        self._producer.send_offsets_to_transaction(self.offsets, self.membership, _TIMEOUT_SECONDS)
        self._producer.commit_transaction(_TIMEOUT_SECONDS)


def _within_limit(call: Callable[[], object]) -> None:
    """librdkafka can wait for ever in spite of its timeout, as when the broker dies during the call.

    A call that we give up on does no harm, since the next producer fences this one.
    """
    outcome: list[Exception | None] = []

    def run() -> None:
        try:
            call()
            outcome.append(None)
        except Exception as error:
            outcome.append(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(_TIMEOUT_SECONDS + 2)
    if not outcome:
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT, "a transaction got no answer"))
    if outcome[0]:
        raise outcome[0]
