"""How one of several workers reaches one reader, all readers, and the one model."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import msgpack

from recsys_core.catalogue.partitions import LEADING_PARTITION
from recsys_core.models.versions import LastTraining
from recsys_core.readers.history import hash_of
from recsys_core.readers.store import ReaderFile, ReaderStore
from recsys_core.store.database import Database
from streams.kafka.changelog import gather
from streams.kafka.cluster import Cluster
from streams.kafka.partition_stores import PartitionStores
from streams.processors.broadcasts import TRAINING, model_in_use
from streams.runtime.local_log import LocalLog
from streams.runtime.topology import FEATURES, Broadcast
from streams.service.folder import SNAPSHOTS
from streams.service.handover import take_back
from streams.service.ownership import Ownership
from streams.service.peers import Peers
from streams.service.training_watch import TrainingWatch
from streams.service.worker import Worker


@dataclass(frozen=True)
class AmongOthers:
    worker: Worker
    cluster: Cluster
    ownership: Ownership
    peers: Peers
    stores: Sequence[PartitionStores]
    trainings: TrainingWatch

    @property
    def partitions(self) -> frozenset[int]:
        return frozenset(self.ownership.epochs)

    def store_of(self, partition: int) -> ReaderStore | None:
        return self.ownership.stores.get(partition) if partition in self.ownership.epochs else None

    def partition_stores(self) -> Sequence[Database]:
        return [store for stores in self.stores for store in stores.open.values()]

    def file_of(self, reader: str, with_history: bool) -> ReaderFile:
        return self.peers.file_of(hash_of(reader), with_history)

    @contextmanager
    def all_readers(self) -> Iterator[ReaderStore]:
        (scratch := self.worker.folder / SNAPSHOTS).mkdir(mode=0o700, exist_ok=True)
        with TemporaryDirectory(dir=scratch) as folder, closing(Database(Path(folder))) as copy:
            gather(self.cluster, self.cluster.topics.histories, copy)
            yield ReaderStore(copy)

    def trains_here(self) -> bool:
        return LEADING_PARTITION in self.ownership.epochs

    def training_elsewhere(self) -> float | None:
        return self.trainings.elsewhere()

    def copy_store(self, target: Path) -> None:
        self.worker.database.checkpoint(target)
        with closing(Database(target)) as copy:
            take_back(copy, self.cluster, LocalLog(copy))

    def announce(self, training: LastTraining | None, has_new_model: bool) -> None:
        broadcasts = model_in_use(self.worker.versions) if has_new_model else []
        if training and training.outcome:
            broadcasts.append(Broadcast(TRAINING, msgpack.encode(training)))
        self.worker.log.append({FEATURES: broadcasts})
