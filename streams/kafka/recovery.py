"""Bringing newly assigned partitions to where their last owner left them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from recsys_core.store.database import Database
from recsys_core.store.tables import Cell, Transaction
from streams.kafka.changelog import Replay
from streams.kafka.cluster import Cluster, Partition
from streams.kafka.partition_stores import PartitionStores
from streams.kafka.positions import NEW_TOPIC, LostOffsetError, Position, resume
from streams.kafka.records import Decode
from streams.kafka.topics import Topic
from streams.runtime.processor import Processor
from streams.runtime.topology import Gap, Stream

_ASK_SECONDS = 25  # a broker aborts a dead owner's transaction within 20


@dataclass(frozen=True)
class Role:
    """What the members of one consumer group do."""

    name: str
    topic: Topic
    stream: Stream
    decode: Decode
    processor: Callable[[int, Transaction], Processor]
    changelog: Topic | None = None  # for one that keeps state, in which case the topic is our own
    interrupted: Callable[[int], None] = lambda _: None  # the partition has gone, or others have written it


def consumed(source: Transaction | Database) -> Cell[dict[str, Position]]:
    """The state says where it stands, because Kafka forgets the offsets of a group that stays empty."""
    return Cell(source, "consumed", dict[str, Position], {})


def final_offsets(member: Consumer, onlooker: Consumer, asked: list[TopicPartition]) -> list[TopicPartition]:
    """Wait until the last owner's transaction has ended. That owner can commit no other."""
    try:
        return member.committed(asked, timeout=_ASK_SECONDS)
    except KafkaException as error:
        if error.args[0].code() != KafkaError._TIMED_OUT:
            raise
    # A broker that was killed can go on holding offsets as pending, for a transaction that has ended.
    return onlooker.committed(asked, timeout=3)


class Recovery:
    def __init__(
        self,
        cluster: Cluster,
        role: Role,
        committed: Sequence[TopicPartition],
        stores: PartitionStores,
    ) -> None:
        self._role, self._stores = role, stores
        if errors := [one.error for one in committed if one.error]:
            raise KafkaException(errors[0])
        self._committed = {one.partition: _position_of(one) for one in committed}
        self.numbers = numbers = set(self._committed)
        self._inputs = {one.number: one for one in cluster.partitions(role.topic)}
        self._replay: Replay | None = None
        if role.changelog:
            changelogs = (one for one in cluster.partitions(role.changelog) if one.number in numbers)
            self._replay = Replay(cluster, role.changelog, {one: self._store_for(one) for one in changelogs})

    def step(self, wait: float) -> bool:
        """Replay some of the changelog, and return whether all of it is done."""
        try:
            for number in self._replay.step(wait) if self._replay and self._replay.unfinished else ():
                self._role.interrupted(number)
        except LostOffsetError as error:  # the store has what the changelog has lost
            self._role.interrupted(error.partition)
            self._stores.discard(error.partition)
            raise KafkaException(error.args[0]) from error
        return not (self._replay and self._replay.unfinished)

    def starting_point(self, number: int, was_refused: bool) -> tuple[Position, list[Gap]]:
        role, partition, position, gaps = self._role, self._inputs[number], self._committed[number], []
        if role.changelog:
            known, committed = consumed(self._stores.open[number]).value, position
            position = known.get(partition.label, Position())
            if committed.reached > position.reached:  # its outputs may have been kept, and would count twice
                lost = f"Kafka has lost the end of it, from offset {position.reached} of {role.topic.name}"
                gaps.append(Gap(f"{role.changelog.name}:{number}", lost))
            if known and partition.label not in known:
                gaps.append(Gap(role.topic.name, NEW_TOPIC, mark=partition.label))
        elif not position.reached:  # the group begins with what the topic still has
            position = Position(partition.start, -1, partition.start)
        position, gap = resume(role.topic, partition, position, was_refused)
        return position, [*gaps, *filter(None, [gap])]

    def close(self) -> None:
        if self._replay:
            self._replay.close()

    def _store_for(self, changelog: Partition) -> Database:
        store, is_as_left = self._stores.ready_for(changelog)
        if not is_as_left:
            self._role.interrupted(changelog.number)
        return store


def _position_of(committed: TopicPartition) -> Position:
    offset = max(0, committed.offset)
    return Position(offset, -1 if committed.leader_epoch is None else committed.leader_epoch, offset)
