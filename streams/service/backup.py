"""A backup is a data folder as it stood at one moment, without its secrets."""

import os
import shutil
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp

from recsys_core.models.checksums import check_files
from recsys_core.pipeline.state import State
from recsys_core.store.feature_store import FeatureStore
from schemas.errors import UsageError
from streams.service.folder import MODELS, SNAPSHOTS, STORE


def make_snapshot(state: State, folder: Path) -> str:
    """It is made of hard links, so the state is held only for a moment."""
    state.store.database.check()  # a copy of a damaged store would pass for a backup
    check_files(folder / MODELS / str(state.versions.number))
    (folder / SNAPSHOTS).mkdir(exist_ok=True)
    snapshot = Path(mkdtemp(dir=folder / SNAPSHOTS))
    with state.reading():
        state.commit()
        state.store.database.checkpoint(snapshot / STORE)
        if (model := folder / MODELS / str(state.versions.number)).exists():
            shutil.copytree(model, snapshot / MODELS / model.name, copy_function=os.link)
    copy = FeatureStore(snapshot / STORE)
    with closing(copy.database):
        # Otherwise a test of the backup could pass for the store that writes to Redis.
        copy.delivery_runs.value, copy.delivery_token.value = [], ""
        copy.database.commit(sync=True)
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
