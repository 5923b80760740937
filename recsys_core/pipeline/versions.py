"""The numbered models in the data folder, and which of them is in use."""

import shutil
from pathlib import Path
from zipfile import BadZipFile

from recsys_core.models.checksums import check_files, write_checksums
from recsys_core.models.model import Model
from recsys_core.similarity.index import ContentIndex
from recsys_core.store.feature_store import FeatureStore
from schemas.errors import DamagedStoreError, UsageError
from schemas.results import ModelVersion

MANIFEST = "manifest.json"
_KEPT = 5


class Manifest(ModelVersion):
    vector_space: str = ""  # that the towers were trained in; without it, `embedding_model` names it
    catalogue: str = ""  # a digest of what the content model holds


class Versions:
    def __init__(self, folder: Path, store: FeatureStore, index: ContentIndex) -> None:
        self.folder, self._number, self._index = folder, store.model_version, index
        self._vector_space = store.vector_space
        self._loaded: tuple[int, Model | None] = (0, None)
        self.problem: str | None = None

    @property
    def number(self) -> int:
        """0 when there is none."""
        return self._number.value

    @property
    def model(self) -> Model | None:
        """Loaded when first needed. Feeds do without one that cannot be used."""
        if self._loaded[0] != self.number:
            try:
                self.switch(self.number, self.load(self.number))
            except (UsageError, DamagedStoreError) as error:
                self._loaded = (self.number, None)
                self.problem = f"{error}; feeds are model-free until a training"
        return self._loaded[1]

    def switch(self, number: int, model: Model | None) -> None:
        self._number.value, self._loaded, self.problem = number, (number, model), None

    def load(self, number: int) -> Model | None:
        """None for a version with only the content model."""
        check_files(self.folder / str(number), saved_models=False)
        if not (version := self.describe(number)):
            raise UsageError(f"there is no model version {number}")
        if not version.towers:
            return None
        if (version.vector_space or version.embedding_model) != self._vector_space.value:
            raise UsageError(f"model version {number} was trained with another embedding.model")
        try:
            return Model.load(self.folder / str(number), self._index)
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

    def add(self, finished: Path) -> int:
        """Give a finished folder the next number. It is not in use until `switch`."""
        number = max([self.number, *self._numbers()]) + 1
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
