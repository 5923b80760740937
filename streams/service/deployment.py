"""Where a worker's readers are: all in its own store, or divided among several workers."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import NoReturn, Protocol

from recsys_core.catalogue.partitions import ALL_PARTITIONS
from recsys_core.content.header import Header
from recsys_core.models.versions import LastTraining
from recsys_core.readers.history import hash_of
from recsys_core.readers.store import ReaderFile, ReaderStore
from recsys_core.store.database import Database
from recsys_core.store.tables import Transaction
from schemas.errors import UsageError
from streams.processors import trainer
from streams.processors.feeds import HeldReaders


class Deployment(HeldReaders, trainer.Deployment, Protocol):
    def file_of(self, reader: str, with_history: bool) -> ReaderFile: ...

    def all_readers(self) -> AbstractContextManager[ReaderStore]: ...

    def partition_stores(self) -> Sequence[Database]: ...

    def training_elsewhere(self) -> float | None:
        """Since when another worker has been training."""


class Alone:
    partitions = ALL_PARTITIONS

    def __init__(self, database: Database) -> None:
        self._database, self._store = database, ReaderStore(database)

    def store_of(self, partition: int) -> ReaderStore:
        return self._store

    def file_of(self, reader: str, with_history: bool) -> ReaderFile:
        return self._store.file_of(hash_of(reader), with_history)

    @contextmanager
    def all_readers(self) -> Iterator[ReaderStore]:
        yield self._store

    def partition_stores(self) -> Sequence[Database]:
        return ()

    def trains_here(self) -> bool:
        return True

    def training_elsewhere(self) -> float | None:
        return None

    def copy_store(self, target: Path) -> None:
        self._database.checkpoint(target)

    def announce(self, training: LastTraining | None, has_new_model: bool) -> None:
        if has_new_model:
            Header(transaction := Transaction(self._database)).model_is_unshared.value = True
            transaction.commit()


class StoppedWorker(Alone):
    """The folder of one of several workers, opened by a command. It has the catalogue, but no readers."""

    def file_of(self, reader: str, with_history: bool) -> NoReturn:
        self._refuse()

    def all_readers(self) -> NoReturn:
        self._refuse()

    def copy_store(self, target: Path) -> NoReturn:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise UsageError(
            f"the readers of {self._database.path.parent} are in Kafka, since it last ran with --share. "
            "Start `seealso serve` on it with --kafka, and ask again."
        )
