"""Retraining: a checkpoint, a child process, and a switch to its model while the stream flows on."""

import logging
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from recsys_core.catalogue.features import digest
from recsys_core.content.catalogue import Catalogue
from recsys_core.models.versions import LastTraining, Versions
from schemas.errors import UnavailableError, UsageError
from schemas.results import Training
from schemas.times import rfc3339
from streams.processors.statistics import LiveStatistics

log = logging.getLogger(__name__)

COMMAND = [sys.executable, "-P", "-m", "recsys_core.training"]
_MOST_SECONDS = 3 * 3600


class Deployment(Protocol):
    """One process, or all the workers."""

    def trains_here(self) -> bool: ...

    def copy_store(self, target: Path) -> None:
        """A checkpoint that has every reader."""

    def announce(self, training: LastTraining | None, has_new_model: bool) -> None: ...


class Trainer:
    name, seconds = "trainer", 1.0

    def __init__(
        self,
        folder: Path,
        catalogue: Callable[[], Catalogue],
        statistics: LiveStatistics,
        versions: Versions,
        deployment: Callable[[], Deployment],
    ) -> None:
        self._catalogue, self._statistics, self._versions = catalogue, statistics, versions
        self._deployment, self._clock = deployment, catalogue().clock
        self._work, self._log = folder / "training", folder / "training.log"
        self._one_at_a_time = threading.Lock()
        self.running_since: float | None = None
        self._child: subprocess.Popen[bytes] | None = None
        self._stopped = False
        self._opened_at = self._clock()
        shutil.rmtree(self._work, ignore_errors=True)  # left by a process that was killed

    def train(self) -> Training:
        with self._one_at_a_time, self._running():
            source = self._source()
            try:
                training = self._run("train")
                if (self._work / "version").exists():
                    training.published = self._versions.add(self._work / "version")
                    self._versions.use(training.published)
                    self._versions.prune()
            except UsageError:
                raise
            except Exception as error:  # the stream must flow on, and rocksdict has no narrower class
                training = Training(at=rfc3339(self._clock()), outcome=str(error), failed=True)
                source = b""
            finally:
                shutil.rmtree(self._work, ignore_errors=True)
            if not self._stopped:
                self._remember(training, source)
            return training

    def evaluate(self) -> Training:
        with self._one_at_a_time:
            try:
                return self._run("evaluate")
            finally:
                shutil.rmtree(self._work, ignore_errors=True)

    def is_due(self) -> bool:
        return False

    def step(self) -> bool:
        """Train if it is time, and anything has changed."""
        minutes = self._catalogue().settings.train.every_minutes
        last = self._versions.last_training
        now = self._clock()
        since = last.at if 0 < last.at <= now else self._opened_at  # the clock may have been ahead
        if (
            not (self._deployment().trains_here() and minutes)
            or now < since + minutes * 60
            or self._source() == last.source
        ):
            return False
        training = self.train()
        log.log(logging.WARNING if training.failed else logging.INFO, "training: %s", training.outcome)
        return True

    def use(self, number: int) -> None:
        self._versions.use(number)
        self._deployment().announce(None, has_new_model=True)

    def start(self) -> None:
        """Undoes `stop`, for a worker whose agents run a second time, as the demo's do."""
        self._stopped = False

    def stop(self) -> None:
        self._stopped = True
        if child := self._child:
            child.kill()

    @contextmanager
    def _running(self) -> Iterator[None]:
        self.running_since = self._clock()
        try:
            yield
        finally:
            self.running_since = None

    def _source(self) -> bytes:
        """Differs whenever a training could come out differently."""
        catalogue, store = self._catalogue(), self._catalogue().store
        changes = store.item_changes.value, self._statistics.totals.changes
        return digest((changes, catalogue.settings.model_dump_json(), store.vector_space.value))

    def _remember(self, training: Training, source: bytes) -> None:
        self._versions.remember(last := LastTraining(training.model_dump_json(), self._clock(), source))
        self._deployment().announce(last, has_new_model=bool(training.published))

    def _run(self, task: str) -> Training:
        self._work.mkdir(mode=0o700)
        self._deployment().copy_store(self._work / "store")
        line = [*COMMAND, task, str(self._work), str(self._versions.folder)]
        environment = os.environ | {"KERAS_BACKEND": "tensorflow", "TF_CPP_MIN_LOG_LEVEL": "2"}
        with (
            self._log.open("wb") as output,
            subprocess.Popen(
                line, stdin=subprocess.PIPE, stdout=output, stderr=output, env=environment
            ) as child,
        ):
            self._child = child
            try:
                status = child.wait(0 if self._stopped else _MOST_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()
                raise UnavailableError("the training took too long, and was stopped") from None
        if status:
            raise UnavailableError(f"the trainer ended with status {status}; see {self._log}")
        return Training.model_validate_json((self._work / "training.json").read_bytes())
