"""A connection to Kafka: setting up topics, asking for offsets, and producing."""

import logging
import threading
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from confluent_kafka import (
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    Producer,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import (  # type: ignore[attr-defined]
    AdminClient,
    ConfigResource,
    OffsetSpec,
    ResourceType,
)
from confluent_kafka.cimpl import NewTopic

from schemas import limits
from schemas.errors import UnavailableError, UsageError
from streams.health import Health
from streams.kafka.properties import read_properties
from streams.kafka.topics import OPTIONAL_CONFIG, Topic, Topics

log = logging.getLogger(__name__)

_ASK_SECONDS = 3
_PRODUCE_SECONDS = 10


class Outgoing(NamedTuple):
    key: str | bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, str]] = ()
    partition: int = -1  # by the key


class Partition(NamedTuple):
    number: int
    label: str  # names it in the store; a topic made anew has another id, and so is read from its start
    start: int
    end: int  # past open transactions too, so that one cannot hide what waits behind it
    epoch: int  # of its leader


class Cluster:
    def __init__(self, servers: str, prefix: str, config: Path | None = None) -> None:
        self.prefix, self.topics = prefix, Topics(prefix)
        self.id = ""  # known once the topics are set up
        self._refusal = ""
        self.servers = servers
        self.health = Health("Kafka")
        self._differences: dict[Topic, list[str]] = {}
        self._ready = threading.Event()
        self._common: dict[str, Any] = {
            "bootstrap.servers": servers,
            "client.id": prefix,
            "allow.auto.create.topics": False,  # the broker's defaults would expire our content
            "reconnect.backoff.max.ms": 1000,
            "log_level": 0,  # `health` reports an outage once, librdkafka many times a second
            **read_properties(config),
        }
        try:
            watching: dict[str, Any] = {"error_cb": self._note_refusal}
            self._admin = AdminClient(self._common | watching)
        except KafkaException as error:
            raise UsageError(f"{config}: {cause(error)}") from None
        self._producer = self.producer()

    def producer(self, own: Mapping[str, Any] | None = None) -> Producer:
        return Producer(
            self._common
            | {
                "enable.idempotence": True,  # which also waits for all replicas, and keeps the order
                "linger.ms": 1,
                "compression.type": "lz4",  # a broker's limit applies to the compressed size
                "message.max.bytes": limits.EVENT_BYTES + limits.MIB,
                "message.timeout.ms": _PRODUCE_SECONDS * 1000,
                "queue.buffering.max.messages": 0,
                **(own or {}),
            }
        )

    def consumer(self, own: Mapping[str, Any] | None = None) -> Consumer:
        return Consumer(
            self._common
            | {
                "group.id": f"{self.prefix}.intake",
                "enable.auto.commit": False,
                "auto.offset.reset": "error",  # never skip records without a word
                "isolation.level": "read_committed",
                "enable.partition.eof": True,  # tells the position past the markers of transactions
                "fetch.queue.backoff.ms": 10,
                "queued.max.messages.kbytes": 16_384,
                **(own or {}),
            }
        )

    def set_up_topics(self, topics: Sequence[Topic]) -> None:
        self._admin.poll(0)  # it queues an event for each failed connection
        metadata = self._admin.list_topics(timeout=_ASK_SECONDS)
        for topic in topics:
            if topic.name not in metadata.topics:
                self._create(topic, replicas=min(3, len(metadata.brokers)))
        self._differences |= {topic: self._compare_config(topic) for topic in topics if topic.is_checked}
        self.health.warn([line for lines in list(self._differences.values()) for line in lines])
        self.id, self._refusal = metadata.cluster_id or "", ""
        self._ready.set()

    def explained(self, error: KafkaException) -> str:
        """A refused password or certificate looks like a timeout, but for the events that come beside it."""
        self._admin.poll(0)
        return f"{self._refusal or cause(error)} (asking {self.servers})"

    def partitions(self, *topics: Topic) -> list[Partition]:
        asked = self._admin.describe_topics(
            TopicCollection([topic.name for topic in topics]), request_timeout=_ASK_SECONDS
        )
        found = [asked[topic.name].result() for topic in topics]
        labels = {
            TopicPartition(one.name, n.id): f"{one.name}/{one.topic_id}/{n.id}"
            for one in found
            for n in one.partitions
        }
        starts = self._offsets(labels, OffsetSpec.earliest())  # type: ignore[no-untyped-call]
        ends = self._offsets(labels, OffsetSpec.latest())  # type: ignore[no-untyped-call]
        return [
            Partition(one.partition, label, starts[one].offset, ends[one].offset, ends[one].leader_epoch)
            for one, label in labels.items()
        ]

    def delete_before(self, offsets: list[TopicPartition]) -> None:
        for answer in self._admin.delete_records(offsets, request_timeout=_PRODUCE_SECONDS).values():
            answer.result()

    def produce(self, topic: Topic, messages: Sequence[Outgoing]) -> set[int]:
        """Return once all are durable, with the positions of those that are too large for the topic."""
        if not self._ready.wait(_ASK_SECONDS):
            raise UnavailableError(self.health.problem)
        producer, outcomes = self._producer, dict[int, KafkaError | None]()

        def report(position: int, error: KafkaError | None, _message: object) -> None:
            outcomes[position] = error

        try:
            for position, (key, value, headers, partition) in enumerate(messages):
                producer.produce(
                    topic.name,
                    value,
                    key,
                    partition,
                    headers=[*headers],
                    on_delivery=partial(report, position),
                )
            while len(outcomes) < len(messages):  # message.timeout.ms ends this
                producer.poll(0.01)
        except (BufferError, KafkaException) as error:
            if isinstance(error, KafkaException) and (
                error.args[0].fatal() or error.args[0].code() == KafkaError._FATAL
            ):
                self._producer = self.producer()  # as when a broker has lost what it had acknowledged
            raise UnavailableError(f"Kafka did not take the events: {cause(error)}") from error
        errors = {position: error for position, error in outcomes.items() if error}
        for failure in errors.values():
            if failure.code() != KafkaError.MSG_SIZE_TOO_LARGE:
                raise UnavailableError(f"Kafka did not take the events: {failure.str()}")
        return set(errors)

    def _note_refusal(self, error: KafkaError) -> None:
        if error.code() in (KafkaError._AUTHENTICATION, KafkaError._SSL):
            self._refusal = error.str()

    def _create(self, topic: Topic, replicas: int, left_out: Sequence[str] = ()) -> None:
        config = {key: value for key, value in topic.config.items() if key not in left_out}
        wanted = NewTopic(topic.name, topic.partitions, replicas, config=config)
        try:
            self._admin.create_topics([wanted], request_timeout=_PRODUCE_SECONDS)[topic.name].result()
            log.info("Kafka: created the topic %s", topic.name)
        except KafkaException as error:
            if (
                error.args[0].code() in (KafkaError.POLICY_VIOLATION, KafkaError.INVALID_CONFIG)
                and not left_out
            ):
                log.warning(
                    "Kafka: %s; creating %s without %s", cause(error), topic.name, ", ".join(OPTIONAL_CONFIG)
                )
                self._create(topic, replicas, OPTIONAL_CONFIG)
            elif error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise

    def _compare_config(self, topic: Topic) -> list[str]:
        resource = ConfigResource(ResourceType.TOPIC, topic.name)
        try:
            asked = self._admin.describe_configs([resource], request_timeout=_ASK_SECONDS)
            entries = asked[resource].result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise
            return [f"may not read the configuration of {topic.name}, so its retention is unchecked"]
        return topic.differences({key: entry.value for key, entry in entries.items()})

    def _offsets(self, partitions: Iterable[TopicPartition], which: OffsetSpec) -> dict[TopicPartition, Any]:
        asked = self._admin.list_offsets(
            dict.fromkeys(partitions, which),
            isolation_level=IsolationLevel.READ_UNCOMMITTED,
            request_timeout=_ASK_SECONDS,
        )
        return {partition: answer.result() for partition, answer in asked.items()}


def close(*consumers: Consumer) -> None:
    """Leaving a group waits for its coordinator, with no limit. We do without: the session times out."""
    threads = [threading.Thread(target=consumer.close, daemon=True) for consumer in consumers]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(_ASK_SECONDS)


def cause(error: Exception) -> str:
    return error.args[0].str() if isinstance(error, KafkaException) else str(error)
