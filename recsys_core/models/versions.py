"""The numbered models in the data folder, and which of them is in use."""

import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from zipfile import BadZipFile

from msgspec import Struct

from recsys_core.models.checksums import check_files, write_checksums
from recsys_core.models.model import Model
from recsys_core.similarity.index import ContentIndex
from recsys_core.store.database import Database
from recsys_core.store.tables import Cell, Transaction
from schemas.errors import DamagedStoreError, UsageError
from schemas.results import ModelVersion

MANIFEST = "manifest.json"
CONTENT_MODEL, TOWERS_MODEL = SAVED_MODELS = "content", "towers"
_KEPT = 5


class Manifest(ModelVersion):
    vector_space: str = ""  # that the towers were trained in; without it, `embedding_model` names it
    catalogue: str = ""  # a digest of what the content model holds


class LastTraining(Struct, frozen=True, array_like=True, tag=4):
    outcome: str = ""  # a `Training` as JSON
    at: float = 0.0
    source: bytes = b""  # a digest of what it learned from


def version_in(source: Transaction | Database) -> Cell[int]:
    return Cell(source, "model_version", int, 0)


class Versions:
    """Any thread may call it."""

    def __init__(
        self, folder: Path, database: Database, vector_space: str, index: Callable[[], ContentIndex]
    ) -> None:
        self.folder, self._vector_space, self._index = folder, vector_space, index
        self._transaction, self._lock = Transaction(database), threading.Lock()
        self._number = version_in(self._transaction)
        self._last_training = Cell(self._transaction, "last_training", LastTraining, LastTraining())
        self._loaded: tuple[int, Model | None] = (0, None)
        self._problem: str | None = None
        self.listeners: list[Callable[[], None]] = []  # told of each switch

    @property
    def number(self) -> int:
        """0 when there is none."""
        return self._number.value

    @property
    def last_training(self) -> LastTraining:
        return self._last_training.value

    @property
    def model(self) -> Model | None:
        """Loaded when first needed. Feeds do without one that cannot be used."""
        if self._loaded[0] != self.number:
            with self._lock:
                try:
                    self._loaded = self.number, self.load(self.number)
                except (UsageError, DamagedStoreError) as error:
                    self._loaded = (self.number, None)
                    self._problem = f"{error}; feeds are model-free until a training"
        return self._loaded[1]

    @property
    def problem(self) -> str | None:
        return None if self.model else self._problem

    def use(self, number: int) -> None:
        if model := self.load(number):
            model.towers.follow(self._index())  # beforehand, so that the switch itself is instant
        with self._lock:
            self._number.value, self._loaded, self._problem = number, (number, model), None
            self._transaction.commit(sync=True)
        for listener in self.listeners:
            listener()

    def remember(self, training: LastTraining) -> None:
        with self._lock:
            self._last_training.value = training
            self._transaction.commit(sync=True)

    def load(self, number: int) -> Model | None:
        """None for a version with only the content model."""
        check_files(self.folder / str(number), saved_models=False)
        if not (version := self.describe(number)):
            raise UsageError(f"there is no model version {number}")
        if not version.towers:
            return None
        if (version.vector_space or version.embedding_model) != self._vector_space:
            raise UsageError(f"model version {number} was trained with another embedding.model")
        try:
            return Model.load(self.folder / str(number), self._index())
        except (OSError, ValueError, EOFError, BadZipFile) as error:
            raise UsageError(f"model version {number} cannot be read: {error}") from error

    def describe(self, number: int) -> Manifest | None:
        try:
            version = Manifest.model_validate_json((self.folder / str(number) / MANIFEST).read_bytes())
        except (OSError, ValueError):
            return None
        return version.model_copy(
            update={"version": number, "folder": f"models/{number}/", "current": number == self.number}
        )

    def all(self) -> list[ModelVersion]:
        return [version for number in self._numbers() if (version := self.describe(number))]

    def add(self, finished: Path, number: int = 0) -> int:
        """Give a finished folder that number, or else the next. It does not switch to it."""
        number = number or max([self.number, *self._numbers()]) + 1
        shutil.rmtree(self.folder / str(number), ignore_errors=True)
        self.folder.mkdir(mode=0o700, exist_ok=True)
        write_checksums(finished)
        finished.rename(self.folder / str(number))
        return number

    def prune(self) -> None:
        """Versions that only renew the content model must not push out all earlier towers."""
        trainings = {version.trained_at: version.version for version in self.all() if version.towers}
        for number in set(self._numbers()[:-_KEPT]) - {self.number, *sorted(trainings.values())[-_KEPT:]}:
            shutil.rmtree(self.folder / str(number))

    def _numbers(self) -> list[int]:
        return sorted(int(path.name) for path in self.folder.glob("[0-9]*") if path.name.isdecimal())
