"""Working with others: three consumer groups divide the routing, the readers and the counting."""

import socket
from functools import partial
from typing import cast

from confluent_kafka import KafkaException

from recsys_core.catalogue.features import digest
from recsys_core.catalogue.partitions import LEADING_PARTITION, PARTITIONS
from recsys_core.content.sharing import Sharing
from recsys_core.store.tables import Transaction
from schemas.errors import UnavailableError, UsageError
from streams.health import Health
from streams.kafka.cluster import cause
from streams.kafka.group import GroupMember
from streams.kafka.partition_stores import PartitionStores
from streams.kafka.records import as_broadcasts, as_changes, as_events, unpacking
from streams.kafka.recovery import Role
from streams.processors.broadcasts import Owner
from streams.processors.counters import Counters
from streams.processors.features import Features
from streams.processors.router import Router
from streams.processors.statistics import StatisticsReplica
from streams.runtime.checkpoint import ProcessorTask
from streams.runtime.processor import Task
from streams.runtime.topology import COUNTERS, FEATURES, FEEDBACK, READERS
from streams.service.catching_up import CatchingUp
from streams.service.folder import PARTITION_STORES
from streams.service.kafka_link import KafkaLink
from streams.service.ownership import OwnedReaders, Ownership
from streams.service.peers import Peers
from streams.service.shared_deployment import AmongOthers
from streams.service.training_watch import TrainingWatch
from streams.service.worker import Connections, Waiting, Worker


class Team:
    name, seconds = "team", 0.5

    def __init__(
        self, worker: Worker, connections: Connections, link: KafkaLink, progress: CatchingUp
    ) -> None:
        self._worker, self._connections, self._progress = worker, connections, progress
        self._link, self._cluster = link, link.cluster
        self._sharing = cast(Sharing, worker.content.sharing)
        self.health = Health("Workers")
        # It outlives a restart, which lets Kafka end our open transactions at once. A copy has another.
        place = socket.gethostname(), bytes(worker.folder.resolve()), worker.folder.stat().st_ino
        self._id, self._settings = digest(place).hex()[:16], digest(worker.settings.model_dump_json()).hex()
        self._may_join = self._has_offered_model = False
        self._features = Features(worker.database, self._sharing, worker.versions)
        self.ownership = Ownership(self._as_owner, self._follow_partitions)
        self.peers = Peers(self.ownership.stores, lambda: self._features.owners.value)
        self._members = {role.topic: self._member(role) for role in self._roles()}
        stores = [member.stores for member in self._members.values()]
        trainings = TrainingWatch(worker, self._id, self._features.trainings)
        self.deployment = AmongOthers(worker, self._cluster, self.ownership, self.peers, stores, trainings)
        features = link.source(self._cluster.topics.features, FEATURES, as_broadcasts)
        statistics = link.source(self._cluster.topics.statistics, COUNTERS, as_changes)
        replica = StatisticsReplica(worker.database, worker.statistics)
        self.tasks: list[Task] = [
            ProcessorTask("features", self._features, worker.log, features),
            ProcessorTask("statistics", replica, worker.log, statistics),
            *self._members.values(),
            self,
        ]

    def close(self) -> None:
        for member in self._members.values():
            member.close()
        self.peers.close()

    def is_due(self) -> bool:
        return False

    def step(self) -> bool:
        if not self._may_join:
            self._join_if_ready()
        elif problems := [member.problem for member in self._members.values() if member.problem]:
            self.health.down(problems[0])
        else:
            self.health.up()
        if self.deployment.trains_here() and not (self._features.has_model.value or self._has_offered_model):
            self._has_offered_model = True  # the features topic may have been made anew
            self.deployment.announce(self._worker.versions.last_training, has_new_model=True)
        self.deployment.trainings.tell()
        disagrees = self._may_join and any(
            owner.settings != self._settings for owner in self._features.owners.value.values()
        )
        warnings = [*(member.warning for member in self._members.values()), self._features.problem]
        self.health.warn(
            ["another has other settings, so their lists do not agree"] * disagrees
            + [*filter(None, warnings)]
        )
        return False

    def waiting(self) -> Waiting:
        """For all workers: events that are not read yet, and what is on its way between the processors."""
        own = sum(member.waiting() for member in self._members.values())
        topics, feedback = list(self._members), self._cluster.topics.feedback
        try:
            # The offsets are asked for first. If the topics then end there, nothing was on its way.
            committed = {topic: member.committed_offsets() for topic, member in self._members.items()}
        except KafkaException as error:
            raise UnavailableError(f"Kafka: {cause(error)}") from error
        partitions, lags = self._link.partitions(topics), dict.fromkeys(topics, 0)
        for topic in topics:
            ours = (one for one in partitions if one.label.startswith(f"{topic.name}/"))
            lags[topic] = sum(
                max(0, one.end - max(one.start, committed[topic].get(one.number, 0))) for one in ours
            )
        return Waiting(
            events=lags.pop(feedback) + self._link.lag(partitions), readers=sum(lags.values()) + own
        )

    def _join_if_ready(self) -> None:
        """Partitions given to a worker that is still catching up would stand still meanwhile."""
        worker, topics = self._worker, self._cluster.topics
        try:
            self._cluster.set_up_topics([topics.feedback, *topics.shared])
            found = {topic: len(self._cluster.partitions(topic)) for topic in topics.shared}
        except KafkaException as error:
            self.health.down(cause(error))
            return
        if wrong := [topic for topic in topics.shared if found[topic] != PARTITIONS]:
            self.health.down(f"{wrong[0].name} has {found[wrong[0]]} partitions, and needs {PARTITIONS}")
            return
        self.health.up()
        if self._progress.has_merged():  # which includes sending on the readers that we hand over
            self._refuse_if_lacking()
            if not worker.content.backlog.items:
                self._sharing.backfill, self._may_join = self._sharing.stored_vectors(), True

    def _refuse_if_lacking(self) -> None:
        missed = self._worker.content.catalogue.store.offsets_missed.value
        others = (owner for owner in self._features.owners.value.values() if owner.worker != self._id)
        if not self._connections.take_over and any(owner.offsets_missed < missed for owner in others):
            raise UsageError(
                f"{self._cluster.topics.content.name} no longer has {missed:,} offsets that other workers "
                "have read, so this one would lack their items. To join those workers, start from a backup "
                "of one. If all their data is lost, pass --take-over."
            )

    def _roles(self) -> list[Role]:
        worker, topics, lose = self._worker, self._cluster.topics, self.ownership.lose
        router = Router(worker.database, worker.settings, worker.time)
        readers = partial(OwnedReaders, self.ownership, worker.surroundings)
        return [
            Role("router", topics.feedback, FEEDBACK, as_events, lambda *_: router),
            Role("workers", topics.readers, READERS, unpacking(READERS), readers, topics.histories, lose),
            Role("counters", topics.counters, COUNTERS, unpacking(COUNTERS), _counters, topics.statistics),
        ]

    def _member(self, role: Role) -> GroupMember:
        stores = PartitionStores(self._worker.folder / PARTITION_STORES / role.topic.kind)
        no_store = Transaction(self._worker.database)
        return GroupMember(self._cluster, role, self._id, stores, no_store, lambda: self._may_join)

    def _as_owner(self, partition: int) -> Owner:
        url, missed = self._connections.advertise, self._worker.catalogue().store.offsets_missed.value
        return Owner(partition, url, self.peers.secret, self._id, self._settings, missed)

    def _follow_partitions(self, partitions: frozenset[int]) -> None:
        if partitions - self._sharing.partitions:
            self._progress.start_again()  # their last owner may have read further
        self._sharing.partitions = partitions


def _counters(partition: int, transaction: Transaction) -> Counters:
    return Counters(transaction, sends_dead_letters=True, leads=partition == LEADING_PARTITION)
