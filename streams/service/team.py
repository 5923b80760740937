"""Working with others: three consumer groups divide the routing, the readers and the counting."""

import secrets
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from confluent_kafka import KafkaException
from msgspec import msgpack

from recsys_core.catalogue.features import digest
from recsys_core.catalogue.partitions import LEADING_PARTITION, PARTITIONS
from recsys_core.content.sharing import Sharing
from recsys_core.models.versions import LastTraining
from recsys_core.readers.history import hash_of
from recsys_core.readers.messages import ReaderMessage
from recsys_core.readers.store import ReaderFile, ReaderStore
from recsys_core.store.database import Database
from recsys_core.store.tables import Cell, Transaction
from schemas.errors import UnavailableError, UsageError
from streams.health import Health
from streams.kafka.changelog import gather
from streams.kafka.cluster import cause
from streams.kafka.group import GroupMember, Role
from streams.kafka.partition_stores import PartitionStores
from streams.kafka.records import as_broadcasts, as_changes, as_events, unpacking
from streams.processors.broadcasts import OWNER, TRAINING, Owner, model_in_use
from streams.processors.counters import Counters
from streams.processors.features import Features
from streams.processors.readers import Readers, Surroundings
from streams.processors.router import Router
from streams.processors.statistics import StatisticsReplica
from streams.runtime.checkpoint import ProcessorTask
from streams.runtime.local_log import LocalLog
from streams.runtime.processor import Task
from streams.runtime.topology import COUNTERS, FEATURES, FEEDBACK, READERS, Broadcast, Gap, Outputs
from streams.service.catching_up import CatchingUp
from streams.service.folder import PARTITION_STORES, SNAPSHOTS
from streams.service.handover import take_back
from streams.service.kafka_link import KafkaLink
from streams.service.peers import Peers
from streams.service.worker import Connections, Waiting, Worker


class Team:
    name, seconds = "team", 0.5

    def __init__(
        self, worker: Worker, connections: Connections, link: KafkaLink, progress: CatchingUp
    ) -> None:
        sharing, self._connections, self._progress = (
            cast(Sharing, worker.content.sharing),
            connections,
            progress,
        )
        self._worker, self._link, self._cluster, self._sharing = worker, link, link.cluster, sharing
        database, topics, folder = worker.database, link.cluster.topics, worker.folder
        self.health, self.secret = Health("Workers"), secrets.token_urlsafe(32)
        self.epochs: dict[
            int, int
        ] = {}  # of our partitions of the readers; replaced whole, for other threads
        # It outlives a restart, which lets Kafka end our open transactions at once. A copy has another.
        self._id = digest((socket.gethostname(), bytes(folder.resolve()), folder.stat().st_ino)).hex()[:16]
        self._settings = digest(worker.settings.model_dump_json()).hex()
        self._features = Features(database, sharing, worker.versions)
        self.peers = Peers(self.secret, lambda: self._features.owners.value)
        self._may_join = self._has_offered_model = False
        roles = [
            Role(
                "router",
                topics.feedback,
                FEEDBACK,
                as_events,
                lambda *_: Router(database, worker.settings, worker.time),
            ),
            Role(
                "workers",
                topics.readers,
                READERS,
                unpacking(READERS),
                self._readers,
                topics.histories,
                self._lose,
            ),
            Role("counters", topics.counters, COUNTERS, unpacking(COUNTERS), _counters, topics.statistics),
        ]
        self._members = {
            role.topic: GroupMember(
                self._cluster,
                role,
                self._id,
                PartitionStores(folder / PARTITION_STORES / role.topic.kind),
                Transaction(database),
                lambda: self._may_join,
            )
            for role in roles
        }
        replica = StatisticsReplica(database, worker.statistics)
        self.tasks: list[Task] = [
            ProcessorTask(
                "features", self._features, worker.log, link.source(topics.features, FEATURES, as_broadcasts)
            ),
            ProcessorTask(
                "statistics", replica, worker.log, link.source(topics.statistics, COUNTERS, as_changes)
            ),
            *self._members.values(),
            self,
        ]

    def close(self) -> None:
        for member in self._members.values():
            member.close()
        self.peers.close()

    # Joining, and what `status` says.

    def is_due(self) -> bool:
        return False

    def step(self) -> bool:
        if not self._may_join:
            self._join_if_ready()
        elif problems := [member.problem for member in self._members.values() if member.problem]:
            self.health.down(problems[0])
        else:
            self.health.up()
        if self.trains_here() and not (self._features.has_model.value or self._has_offered_model):
            self._has_offered_model = True  # the features topic may have been made anew
            self.announce(self._worker.versions.last_training, has_new_model=True)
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
            if worker.content.backlog.all_parked:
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

    # Our partitions of the readers.

    @property
    def partitions(self) -> frozenset[int]:
        return frozenset(self.epochs)

    def store_of(self, partition: int) -> ReaderStore | None:
        return self.peers.stores.get(partition) if partition in self.epochs else None

    def partition_stores(self) -> Sequence[Database]:
        return [store for member in self._members.values() for store in member.stores.open.values()]

    def owner_of(self, partition: int) -> Owner:
        missed = self._worker.content.catalogue.store.offsets_missed.value
        return Owner(partition, self._connections.advertise, self.secret, self._id, self._settings, missed)

    def gain(self, partition: int, epoch: int, store: Database) -> None:
        self._progress.start_again()  # its last owner may have read further
        self.peers.stores[partition] = ReaderStore(store)
        self.epochs = self.epochs | {partition: epoch}
        self._sharing.partitions = self.partitions

    def _lose(self, partition: int) -> None:
        self.epochs = {number: epoch for number, epoch in self.epochs.items() if number != partition}
        self._sharing.partitions = self.partitions

    def _readers(self, partition: int, transaction: Transaction) -> Readers:
        return _OwnedReaders(transaction, self._worker.surroundings, partition, self)

    # All readers, and the one model.

    def file_of(self, reader: str, with_history: bool) -> ReaderFile:
        return self.peers.file_of(hash_of(reader), with_history)

    @contextmanager
    def all_readers(self) -> Iterator[ReaderStore]:
        (scratch := self._worker.folder / SNAPSHOTS).mkdir(mode=0o700, exist_ok=True)
        with TemporaryDirectory(dir=scratch) as folder, closing(Database(Path(folder))) as copy:
            gather(self._cluster, self._cluster.topics.histories, copy)
            yield ReaderStore(copy)

    def trains_here(self) -> bool:
        return LEADING_PARTITION in self.epochs

    def copy_store(self, target: Path) -> None:
        self._worker.database.checkpoint(target)
        with closing(Database(target)) as copy:
            take_back(copy, self._cluster, LocalLog(copy))

    def announce(self, training: LastTraining | None, has_new_model: bool) -> None:
        broadcasts = model_in_use(self._worker.versions) if has_new_model else []
        broadcasts += [Broadcast(TRAINING, msgpack.encode(training))] if training and training.outcome else []
        self._worker.log.append({FEATURES: broadcasts})


class _OwnedReaders(Readers):
    """Its first commit raises the partition's epoch, which fences the last owner out of Redis."""

    def __init__(self, transaction: Transaction, around: Surroundings, partition: int, team: Team) -> None:
        super().__init__(transaction, around, partition)
        self._team, self._epoch = team, Cell(transaction, "epoch", int, 0)

    def is_due(self) -> bool:
        return self._partition not in self._team.epochs or super().is_due()

    def process(self, messages: Sequence[ReaderMessage | Gap]) -> Outputs:
        outputs = super().process(messages)
        if self._partition not in self._team.epochs:
            # The clock keeps it rising even if the changelog is lost.
            self._epoch.value = max(self._epoch.value + 1, int(time.time() * 1000))
            owner = self._team.owner_of(self._partition)
            outputs[FEATURES] = [Broadcast(f"{OWNER}{self._partition}", msgpack.encode(owner))]
        return outputs

    def committed(self) -> None:
        if self._partition not in self._team.epochs:
            self._team.gain(self._partition, self._epoch.value, self.transaction.database)
        super().committed()


def _counters(partition: int, transaction: Transaction) -> Counters:
    return Counters(transaction, sends_dead_letters=True, leads=partition == LEADING_PARTITION)
