"""Retraining: a checkpoint, a child process, and a switch to its model while the stream flows on."""

import logging
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

from recsys_core.catalogue.features import digest
from recsys_core.pipeline.state import State
from schemas.errors import UnavailableError
from schemas.results import Training
from schemas.times import rfc3339

log = logging.getLogger(__name__)

COMMAND = [sys.executable, "-P", "-m", "recsys_core.training"]
_MOST_SECONDS = 3 * 3600


class Trainer:
    def __init__(self, state: State, folder: Path) -> None:
        self._state, self._store = state, state.store
        self._work, self._log = folder / "training", folder / "training.log"
        self._one_at_a_time = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._stopped = False
        self._opened_at = state.clock()
        shutil.rmtree(self._work, ignore_errors=True)  # left by a process that was killed

    def train(self) -> Training:
        with self._one_at_a_time:
            source = self._source()
            try:
                training = self._run("train")
                if (self._work / "version").exists():
                    training.published = self._state.versions.add(self._work / "version")
                    self.use(training.published)
                    self._state.versions.prune()
            except Exception as error:  # the stream must flow on, and rocksdict has no narrower class
                training = Training(at=rfc3339(self._state.clock()), outcome=str(error), failed=True)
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

    def train_if_due(self) -> bool:
        minutes = self._state.settings.train.every_minutes
        due = (self._store.trained_at.value or self._opened_at) + minutes * 60
        if not minutes or self._state.clock() < due or self._source() == self._store.trained_on.value:
            return False
        training = self.train()
        log.log(logging.WARNING if training.failed else logging.INFO, "training: %s", training.outcome)
        return True

    def use(self, number: int) -> None:
        state = self._state
        model, more = state.versions.load(number), True
        while model and more:  # a few items at a time, so that the switch itself is instant
            with state.reading():
                more = model.follow_index()
        with state.changing():
            state.versions.switch(number, model)
            state.commit(sync=True)
            for watcher in state.watchers:
                watcher.model_changed()

    def stop(self) -> None:
        self._stopped = True
        if child := self._child:
            child.kill()

    def _source(self) -> bytes:
        """Differs whenever a training could come out differently."""
        store = self._store
        coming = min((time for _, time in store.schedule.items()), default=None)  # moves when an item turns
        counts = len(self._state.index.rows), store.reader_count.value
        return digest((store.positions.value, store.settings.value, store.vector_space.value, counts, coming))

    def _remember(self, training: Training, source: bytes) -> None:
        with self._state.changing():
            self._store.training.value = training.model_dump_json()
            self._store.trained_at.value, self._store.trained_on.value = self._state.clock(), source
            self._state.commit(sync=True)

    def _run(self, task: str) -> Training:
        self._work.mkdir(mode=0o700)
        self._state.commit()
        self._store.database.checkpoint(self._work / "store")
        line = [*COMMAND, task, str(self._work), str(self._state.versions.folder)]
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
