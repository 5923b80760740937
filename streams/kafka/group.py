"""Membership of a consumer group, with a processor for each partition that Kafka gives us."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from recsys_core.store.tables import Transaction
from streams.kafka.cluster import Cluster, Partition, cause, close
from streams.kafka.partition_stores import PartitionStores
from streams.kafka.positions import LostOffsetError, Polled, Position, poll
from streams.kafka.recovery import Recovery, Role, consumed, final_offsets
from streams.kafka.transactions import Transactions
from streams.runtime.checkpoint import process_and_commit
from streams.runtime.processor import Batch, Processor
from streams.runtime.topology import Gap

log = logging.getLogger(__name__)

_WAIT_SECONDS, _LOOK_EVERY_SECONDS, _TIDY_EVERY_SECONDS = 0.2, 2, 60
_REBALANCING = (KafkaError.ILLEGAL_GENERATION, KafkaError.REBALANCE_IN_PROGRESS, KafkaError.UNKNOWN_MEMBER_ID)


class GroupMember:
    """A partition is assigned, then restored from its changelog, then active. An error starts that anew."""

    seconds = 1.0

    def __init__(
        self,
        cluster: Cluster,
        role: Role,
        worker: str,
        stores: PartitionStores,
        no_store: Transaction,
        may_join: Callable[[], bool],
    ) -> None:
        self._cluster, self._role, self._may_join = cluster, role, may_join
        self.stores, self._no_store = stores, no_store
        self.name = f"{cluster.prefix}.{role.name}"
        self._transactional_id = f"{self.name}.{worker}"
        self._consumer = self._new_consumer()
        self._offsets = cluster.consumer({"group.id": self.name, "isolation.level": "read_uncommitted"})
        self._has_joined = self._is_closing = False
        self._membership: Any = None
        self._assigned: set[int] = set()
        self._processors: dict[int, Processor] = {}  # of the active partitions
        self._positions: dict[int, Position] = {}
        self._gaps: dict[int, list[Gap]] = {}  # for the first batch of each
        self._refused: set[int] = set()
        self._recovery: Recovery | None = None
        self._log: Transactions | None = None
        self._inputs, self._changelog = dict[int, Partition](), dict[int, Partition]()
        self._look_at, self._tidy_at = 0.0, time.monotonic() + _TIDY_EVERY_SECONDS
        self.problem: str | None = None
        self.warning: str | None = None

    def waiting(self) -> int:
        """Any thread may ask. It counts partitions that are not active, or have work of their own."""
        processors = self._processors.copy()
        return int(self._membership is None) + sum(
            n not in processors or processors[n].is_due() for n in self._assigned.copy()
        )

    def committed_offsets(self) -> dict[int, int]:
        """Of the whole group. Any thread may ask."""
        if not (asked := [TopicPartition(self._role.topic.name, number) for number in self._inputs.copy()]):
            return {}
        return {found.partition: found.offset for found in self._offsets.committed(asked, timeout=3)}

    def close(self) -> None:
        self._is_closing = True
        self._reset()
        close(self._consumer, self._offsets)
        self.stores.close()

    def is_due(self) -> bool:
        return self._has_joined

    def step(self) -> bool:
        try:
            if not (self._has_joined or self._join()):
                return False
            self._step()
            self.problem = None
        except KafkaException as error:
            self._reset()
            if isinstance(error, LostOffsetError):
                self._refused.add(error.partition)
            if isinstance(error, LostOffsetError) or error.args[0].code() == KafkaError._STATE:
                # The client has stopped fetching a partition, and only a new assignment starts it again.
                self._leave()
            elif error.args[0].code() not in _REBALANCING:
                self.problem = f"{self.name}: {cause(error)}"
                time.sleep(_WAIT_SECONDS)
        return True

    def _leave(self) -> None:
        old, self._consumer, self._has_joined = self._consumer, self._new_consumer(), False
        self._drop_out(self._consumer, [TopicPartition(self._role.topic.name, n) for n in self._assigned])
        close(old)

    def _new_consumer(self) -> Consumer:
        return self._cluster.consumer(
            {
                "group.id": self.name,
                "partition.assignment.strategy": "cooperative-sticky",  # a partition that moves is replayed
                "session.timeout.ms": 6_000,  # the least allowed; a killed worker keeps its share so long
                "heartbeat.interval.ms": 1_000,
                "max.poll.interval.ms": 60_000,  # also how long a rebalance waits for a member that is lost
                "topic.metadata.refresh.interval.ms": 5_000,
            }
        )

    def _join(self) -> bool:
        if self._may_join():
            self._cluster.set_up_topics([self._role.topic])
            self._consumer.subscribe(
                [self._role.topic.name], on_assign=self._gain, on_revoke=self._lose, on_lost=self._drop_out
            )
            self._has_joined = True
        return self._has_joined

    def _step(self) -> None:
        if time.monotonic() >= self._look_at:
            self._look()
        due = {n for n, processor in self._processors.items() if n in self._gaps or processor.is_due()}
        wait = 0 if due or self._inactive() else _WAIT_SECONDS
        polled = poll(self._consumer, wait, self._role.stream, self._positions)
        moved = {
            n for n, position in polled.positions.items() if position.reached > self._positions[n].reached
        }
        if numbers := (due | moved) & self._processors.keys():
            self._process(sorted(numbers), polled)
        if self._inactive():
            self._recover()

    def _inactive(self) -> set[int]:
        return self._assigned - self._processors.keys()

    def _process(self, numbers: list[int], polled: Polled) -> None:
        positions, transactions, work = self._positions | polled.positions, self._transactions(), []
        for number in numbers:
            messages = [*self._gaps.pop(number, ()), *self._role.decode(polled.records.get(number, ()))]
            acknowledge = partial(self._acknowledge, number, positions[number])
            work.append((self._processors[number], Batch(messages, acknowledge, partition=number)))
        transactions.offsets = [self._offset(number, positions[number]) for number in numbers]
        transactions.membership, transactions.changelog_partitions = self._membership, self._changelog
        process_and_commit(work, transactions)
        self._positions = positions

    def _transactions(self) -> Transactions:
        self._log = self._log or Transactions(self._cluster, self._transactional_id, self._role.changelog)
        return self._log

    def _acknowledge(self, number: int, position: Position, transaction: Transaction) -> None:
        known = {self._inputs[number].label: position}
        if self._role.changelog and (cell := consumed(transaction)).value != known:
            cell.value = known

    def _offset(self, number: int, position: Position) -> TopicPartition:
        epoch = position.epoch if position.reached == position.offset else -1
        return TopicPartition(self._role.topic.name, number, position.reached, "", epoch)

    def _look(self) -> None:
        role, before = self._role, {number: partition.label for number, partition in self._inputs.items()}
        if not before:
            self._cluster.set_up_topics(
                [role.topic, self._cluster.topics.dead, *filter(None, [role.changelog])]
            )
        self._inputs = {one.number: one for one in self._cluster.partitions(role.topic)}
        self._changelog = (
            {one.number: one for one in self._cluster.partitions(role.changelog)} if role.changelog else {}
        )
        if any(before.get(number, one.label) != one.label for number, one in self._inputs.items()):
            raise KafkaException(KafkaError(KafkaError.UNKNOWN_TOPIC_ID, "its topic has been made anew"))
        self._look_at = time.monotonic() + _LOOK_EVERY_SECONDS
        if time.monotonic() > self._tidy_at and role.changelog and not self.waiting():
            self._tidy_at = time.monotonic() + _TIDY_EVERY_SECONDS
            self._tidy()

    def _tidy(self) -> None:
        self.stores.keep_only(self._assigned)
        done = [self._offset(n, at) for n, at in self._positions.items() if at.offset > self._inputs[n].start]
        try:
            if done:
                self._cluster.delete_before(done)
            self.warning = None
        except KafkaException as error:
            self.warning = (
                f"{self._role.topic.name} grows, since we cannot delete what is done: {cause(error)}"
            )

    def _recover(self) -> None:
        role = self._role
        self._transactions()  # a new producer first ends what the last one left open
        if not self._recovery:
            self._look()
            asked = [TopicPartition(role.topic.name, number) for number in self._inactive()]
            committed = final_offsets(self._consumer, self._offsets, asked)
            self._recovery = Recovery(self._cluster, role, committed, self.stores)
        if not self._recovery.step(_WAIT_SECONDS):
            return
        for number in self._recovery.numbers:
            position, self._gaps[number] = self._recovery.starting_point(number, number in self._refused)
            self._refused.discard(number)
            self._consumer.resume([TopicPartition(role.topic.name, number)])
            self._consumer.seek(position.in_(role.topic, number))
            transaction = Transaction(self.stores.open[number]) if role.changelog else self._no_store
            self._positions[number], self._processors[number] = position, role.processor(number, transaction)
        self._end_recovery()

    def _end_recovery(self) -> None:
        if self._recovery:
            self._recovery.close()
        self._recovery = None

    def _reset(self) -> None:
        """A commit that failed may yet have happened. So forget what is in memory, and go by Kafka."""
        self._end_recovery()
        self._processors, self._log, self._inputs, self._look_at = {}, None, {}, 0.0
        self._positions.clear()
        self._gaps.clear()

    def _gain(self, consumer: Consumer, partitions: Sequence[TopicPartition]) -> None:
        if not self._is_member(consumer):
            return
        # Given a logical offset, the client would look it up, and could apply the answer after our seek.
        starts = {number: partition.start for number, partition in self._inputs.items()}
        paused = [
            TopicPartition(self._role.topic.name, one.partition, starts.get(one.partition, 0))
            for one in partitions
        ]
        consumer.incremental_assign(paused)
        consumer.pause(paused)
        self._assigned = self._assigned | {partition.partition for partition in partitions}
        self._membership = consumer.consumer_group_metadata()
        self._tidy_at = time.monotonic() + _TIDY_EVERY_SECONDS
        if partitions:
            self._end_recovery()
            log.info("Workers: we have %d partitions in %s", len(self._assigned), self.name)

    def _lose(self, consumer: Consumer, partitions: Sequence[TopicPartition]) -> None:
        if not self._is_member(consumer):
            return
        self._end_recovery()
        for number in {partition.partition for partition in partitions}:
            self._assigned = self._assigned - {number}
            for known in (self._processors, self._positions, self._gaps):
                known.pop(number, None)
            self._role.interrupted(number)

    def _drop_out(self, consumer: Consumer, partitions: Sequence[TopicPartition]) -> None:
        if self._is_member(consumer):
            self._membership = None
            self._lose(consumer, partitions)

    def _is_member(self, consumer: Consumer) -> bool:
        """One that is being closed still calls back, on another thread."""
        return consumer is self._consumer and not self._is_closing
