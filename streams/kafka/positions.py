"""How far a partition has been read, and what to do when Kafka no longer agrees."""

import logging
import time
from collections import defaultdict
from itertools import dropwhile
from typing import NamedTuple

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition
from msgspec import Struct

from streams.kafka.cluster import Partition
from streams.kafka.topics import Topic
from streams.runtime.topology import Gap, Stream

log = logging.getLogger(__name__)

NEW_TOPIC = "it is a new topic; what we had not read of the old one is lost"

_AT_ONCE = 500
_LOST_OFFSET = (KafkaError._AUTO_OFFSET_RESET, KafkaError._LOG_TRUNCATION, KafkaError.OFFSET_OUT_OF_RANGE)


class Position(Struct, frozen=True, array_like=True):
    offset: int = 0  # after the last record
    # That record's leader epoch. Kafka gives lost offsets out again, which only the epoch shows.
    epoch: int = -1
    reached: int = 0  # also past the markers of transactions
    at: float = 0.0

    def in_(self, topic: Topic, partition: int) -> TopicPartition:
        return TopicPartition(topic.name, partition, self.offset, "", self.epoch)


class LostOffsetError(KafkaException):
    """The consumer's position in that partition is not in Kafka's log."""

    def __init__(self, error: KafkaError, partition: int) -> None:
        super().__init__(error)
        self.partition = partition


class Polled(NamedTuple):
    records: dict[int, list[Message]]
    positions: dict[int, Position]  # those that have moved
    full: bool


def resume(
    topic: Topic, partition: Partition, position: Position, was_refused: bool
) -> tuple[Position, Gap | None]:
    """Where to read on. A gap means that Kafka has lost or deleted records, and that is its start."""
    start = Position(partition.start, -1, partition.start, time.time())
    origin = f"{topic.name}:{partition.number}"
    if position.reached < partition.start and not topic.is_compacted:
        reason = (
            f"offsets {position.reached} to {partition.start - 1} were deleted from Kafka before we read them"
        )
        gap = Gap(origin, reason, partition.start - position.reached)
    elif position.reached > partition.end or (was_refused and position.offset > partition.start):
        gap = Gap(
            origin, f"Kafka has lost records before offset {position.reached}; reading the partition again"
        )
    else:
        return (position if position.offset > partition.start else start), None
    log.warning("%s: %s", gap.origin, gap.reason)
    return start, gap


def poll(consumer: Consumer, wait: float, limits: Stream, positions: dict[int, Position]) -> Polled:
    """All that has come, up to the limits. Other partitions than those in `positions` are passed over."""
    records, reached, count, size = defaultdict[int, list[Message]](list), dict[int, int](), 0, 0
    some = [first] if (first := consumer.poll(wait)) is not None else []
    while some:
        for message in some:
            number, error = message.partition() or 0, message.error()
            if not error:
                records[number].append(message)
                count, size = count + 1, size + len(message)
            elif error.code() == KafkaError._PARTITION_EOF:
                reached[number] = message.offset() or 0
            elif error.code() not in _LOST_OFFSET:
                raise KafkaException(error)
            elif number in positions:
                raise LostOffsetError(error, number)
        some = [] if limits.is_full(count, size) else consumer.consume(min(_AT_ONCE, count + 1), 0)
    moved = {}
    for number in (records.keys() | reached.keys()) & positions.keys():
        offset, epoch = positions[number].offset, positions[number].epoch
        # A record is never taken twice, wherever the client has begun.
        records[number] = list(dropwhile(lambda record: (record.offset() or 0) < offset, records[number]))  # noqa: B023
        if last := records[number][-1:]:
            offset, epoch = (last[0].offset() or 0) + 1, last[0].leader_epoch() or 0
        moved[number] = Position(offset, epoch, max(offset, reached.get(number, 0)), time.time())
    return Polled({number: records[number] for number in moved}, moved, limits.is_full(count, size))
