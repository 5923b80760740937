"""A connection to Kafka: setting up topics, asking for offsets, and producing."""

import logging
import threading
from collections.abc import Mapping, Sequence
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

from schemas.errors import UnavailableError, UsageError
from streams.health import Health
from streams.kafka.properties import read_properties
from streams.kafka.topics import (
    FEATURE_BYTES,
    Topic,
    content_topic,
    dead_topic,
    features_topic,
    feedback_topic,
)

log = logging.getLogger(__name__)

_ASK_SECONDS = 3
_PRODUCE_SECONDS = 10


class Outgoing(NamedTuple):
    key: str | None
    value: bytes | None
    headers: dict[str, str]
    partition: int = -1  # by the key


class Partition(NamedTuple):
    number: int
    label: str  # names it in the store; a topic made anew has another id, and so is read from its start
    start: int
    end: int


class Cluster:
    def __init__(self, servers: str, prefix: str, config: Path | None = None) -> None:
        self.content, self.dead = content_topic(prefix), dead_topic(prefix)
        self.feedback, self.features = feedback_topic(prefix), features_topic(prefix)
        self.id = ""  # known once the topics are set up
        self._refusal = ""
        self.servers = servers
        self.health = Health("Kafka")
        self._group = f"{prefix}.intake"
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
        self._producer = Producer(
            self._common
            | {
                "enable.idempotence": True,  # which also waits for all replicas, and keeps the order
                "linger.ms": 1,
                "message.max.bytes": FEATURE_BYTES,
                "message.timeout.ms": _PRODUCE_SECONDS * 1000,
            }
        )

    def consumer(self, own: Mapping[str, Any] | None = None) -> Consumer:
        return Consumer(
            self._common
            | {
                "group.id": self._group,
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
        if self.content in topics:
            self.health.warn(self._differences(self.content))
        self.id, self._refusal = metadata.cluster_id or "", ""
        self._ready.set()

    def explained(self, error: KafkaException) -> str:
        """A refused password or certificate looks like a timeout, but for the events that come beside it."""
        self._admin.poll(0)
        return f"{self._refusal or cause(error)} (asking {self.servers})"

    def partitions(self, topic: Topic) -> list[Partition]:
        asked = self._admin.describe_topics(TopicCollection([topic.name]), request_timeout=_ASK_SECONDS)
        found = asked[topic.name].result()
        numbers = [partition.id for partition in found.partitions]
        starts = self._offsets(topic, numbers, OffsetSpec.earliest())  # type: ignore[no-untyped-call]
        ends = self._offsets(topic, numbers, OffsetSpec.latest())  # type: ignore[no-untyped-call]
        return [Partition(n, f"{topic.name}/{found.topic_id}/{n}", starts[n], ends[n]) for n in numbers]

    def produce(self, topic: Topic, messages: Sequence[Outgoing]) -> set[int]:
        """Return once all are durable, with the positions of those that are too large for the topic."""
        if not self._ready.wait(_ASK_SECONDS):
            raise UnavailableError(self.health.problem)
        outcomes: dict[int, KafkaError | None] = {}

        def report(position: int, error: KafkaError | None, _message: object) -> None:
            outcomes[position] = error

        try:
            for position, (key, value, headers, partition) in enumerate(messages):
                self._producer.produce(
                    topic.name,
                    value,
                    key,
                    partition,
                    headers=[*headers.items()],
                    on_delivery=partial(report, position),
                )
        except (BufferError, KafkaException) as error:
            raise UnavailableError(f"Kafka did not take the events: {cause(error)}") from error
        while len(outcomes) < len(messages):  # message.timeout.ms ends this
            self._producer.poll(0.01)
        errors = {position: error for position, error in outcomes.items() if error}
        for failure in errors.values():
            if failure.code() != KafkaError.MSG_SIZE_TOO_LARGE:
                raise UnavailableError(f"Kafka did not take the events: {failure.str()}")
        return set(errors)

    def _note_refusal(self, error: KafkaError) -> None:
        if error.code() in (KafkaError._AUTHENTICATION, KafkaError._SSL):
            self._refusal = error.str()

    def _create(self, topic: Topic, replicas: int) -> None:
        wanted = NewTopic(topic.name, topic.partitions, replicas, config=topic.config)
        try:
            self._admin.create_topics([wanted], request_timeout=_PRODUCE_SECONDS)[topic.name].result()
            log.info("Kafka: created the topic %s", topic.name)
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise

    def _differences(self, topic: Topic) -> list[str]:
        resource = ConfigResource(ResourceType.TOPIC, topic.name)
        try:
            asked = self._admin.describe_configs([resource], request_timeout=_ASK_SECONDS)
            entries = asked[resource].result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_AUTHORIZATION_FAILED:
                raise
            return [f"may not read the configuration of {topic.name}, so its retention is unchecked"]
        return topic.differences({key: entry.value for key, entry in entries.items()})

    def _offsets(self, topic: Topic, numbers: list[int], which: OffsetSpec) -> dict[int, int]:
        asked = self._admin.list_offsets(
            {TopicPartition(topic.name, number): which for number in numbers},
            isolation_level=IsolationLevel.READ_COMMITTED,
            request_timeout=_ASK_SECONDS,
        )
        return {partition.partition: answer.result().offset for partition, answer in asked.items()}


def cause(error: Exception) -> str:
    return error.args[0].str() if isinstance(error, KafkaException) else str(error)
