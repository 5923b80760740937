"""A backup is a data folder as it stood at one moment, without its secrets."""

import os
import shutil
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp

from recsys_core.models.checksums import check_files
from recsys_core.models.versions import version_in
from recsys_core.store.database import Database
from recsys_core.store.tables import Transaction
from schemas.errors import UsageError
from streams.service.folder import MODELS, SNAPSHOTS, STORE
from streams.service.worker import Worker
from streams.sinks.fencing import WriterStore


def make_snapshot(worker: Worker) -> str:
    """It is made of hard links. One of several workers adds every reader, from Kafka."""
    folder, model = worker.folder, worker.versions.folder / str(worker.versions.number)
    worker.database.check()  # a copy of a damaged store would pass for a backup
    check_files(model)
    (folder / SNAPSHOTS).mkdir(exist_ok=True)
    snapshot = Path(mkdtemp(dir=folder / SNAPSHOTS))
    worker.deployment.copy_store(snapshot / STORE)
    with closing(Database(snapshot / STORE)) as copy:
        # A training may have ended meanwhile, so the copy says which model is in use.
        if (model := worker.versions.folder / str(version_in(copy).value)).exists():
            shutil.copytree(model, snapshot / MODELS / model.name, copy_function=os.link)
        # Otherwise a test of the backup could pass for the store that writes to Redis.
        WriterStore(transaction := Transaction(copy), worker.settings.prefix).disown()
        transaction.commit(sync=True)
    return snapshot.name


def check_target(target: Path) -> None:
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise UsageError(f"{target} exists already; give each backup a folder of its own")


def copy_out(snapshot: Path, target: Path) -> None:
    """The target gets its store last, so a backup that broke off cannot be taken for a whole one."""
    try:
        target.mkdir(mode=0o700, parents=True, exist_ok=True)
        if (snapshot / MODELS).exists():
            shutil.copytree(snapshot / MODELS, target / MODELS, copy_function=_copy_durably)
        draft = shutil.copytree(snapshot / STORE, target / "unfinished", copy_function=_copy_durably)
        draft.chmod(0o700)
        draft.rename(target / STORE)
    finally:
        shutil.rmtree(snapshot)


def _copy_durably(source: str, target: str) -> None:
    with Path(shutil.copy(source, target)).open("r+b") as file:
        os.fsync(file.fileno())
