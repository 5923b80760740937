"""The trainer's work: `python -m recsys_core.training train|evaluate WORK MODELS`.

It reads the checkpoint in WORK/store, writes its verdict to WORK/training.json, and leaves WORK/version if
there is something to publish.
"""

import time
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from recsys_core.catalogue.features import Features, digest
from recsys_core.content.catalogue import Catalogue, LiveCatalogue
from recsys_core.content.header import Header
from recsys_core.models.versions import (
    CONTENT_MODEL,
    MANIFEST,
    SAVED_MODELS,
    TOWERS_MODEL,
    Manifest,
    Versions,
)
from recsys_core.readers.store import ReaderStore
from recsys_core.store.database import Database
from recsys_core.store.tables import Transaction
from recsys_core.training.content_model import export_content_model
from recsys_core.training.evaluation import Current
from recsys_core.training.examples import latest_pasts
from recsys_core.training.export import export_towers
from recsys_core.training.pipeline import TooLittleDataError, Trained, train
from recsys_core.training.replay import load_people
from schemas.results import Evaluation, Method, Training
from schemas.settings import Settings
from schemas.times import rfc3339

_RIVALS: dict[Method, str] = {"model-free": "the model-free feed", "current": "the current one"}


def run(catalogue: Catalogue, readers: ReaderStore, versions: Versions, version: Path | None) -> Training:
    """Train and evaluate, and write a version into that folder if one should be published."""
    now, people = rfc3339(catalogue.clock()), load_people(readers, catalogue.settings)
    trained: Trained | None
    try:
        trained = train(catalogue, people, _current(versions))
        objection = objection_to(trained.evaluation)
    except TooLittleDataError as error:
        trained, objection = None, str(error)
    evaluation = trained.evaluation if trained else None
    if version is None:
        return Training(
            at=now, outcome=objection or "the new model would be published", evaluation=evaluation
        )
    items, model = _visible_items(catalogue), versions.model
    holdings = digest([catalogue.settings.model_dump_json(), *map(digest, items.items())]).hex()
    if objection and model and (kept := versions.describe(versions.number)):
        outcome, source = f"{objection}; the current model stays", versions.folder / str(kept.version)
        if kept.catalogue == holdings and all((source / name).exists() for name in SAVED_MODELS):
            return Training(at=now, outcome=outcome, evaluation=evaluation)
        outcome += ", and is published with new SavedModels"
        manifest = kept.model_copy(update={"catalogue": holdings})
    else:
        outcome = (
            f"{objection}; only the content model is published" if objection else "the new model is published"
        )
        model = trained.refitted() if trained and not objection else None
        manifest = Manifest(
            trained_at=now,
            towers=not objection,
            embedding_model=catalogue.settings.embedding.model,
            evaluation=None if objection else evaluation,
            vector_space=catalogue.store.vector_space.value,
            catalogue=holdings,
        )
    version.mkdir()
    if model:
        model.save(version)
        export_towers(
            model.towers,
            catalogue.index,
            version / TOWERS_MODEL,
            latest_pasts(people, catalogue.index),
            items,
        )
    export_content_model(items, catalogue.settings, version / CONTENT_MODEL)
    text = manifest.model_dump_json(indent=2, exclude={"version", "folder", "current"})
    (version / MANIFEST).write_text(text, encoding="utf-8")
    return Training(at=now, outcome=outcome, evaluation=evaluation)


def objection_to(evaluation: Evaluation) -> str:
    """The newer model knows more items, so only a sure loss keeps the current one."""
    horizons = {"the next read": evaluation.next_read, "the next days": evaluation.methods}
    for rival, name in _RIVALS.items():
        gains = {
            horizon: gain
            for horizon, methods in horizons.items()
            if rival in methods and (gain := methods[rival].feed_gain)
        }
        # Halfway to the interval's end is about one standard error.
        loses_overall = rival == "model-free" and sum(gain.mean + gain.high for gain in gains.values()) < 0
        for horizon, gain in sorted(gains.items(), key=lambda pair: pair[1].mean):
            if gain.high < 0 or loses_overall:
                return f"the new model is worse than {name} (for {horizon}, by {-gain.mean:.4f} of nDCG)"
    return ""


def _current(versions: Versions) -> Current | None:
    version = versions.describe(versions.number)
    if not (versions.model and version and version.evaluation):
        return None
    return Current(versions.model, datetime.fromisoformat(version.evaluation.held_out_until).timestamp())


def _visible_items(catalogue: Catalogue) -> dict[str, Features]:
    """The snapshot may hold a takedown that has yet to reach the index."""
    store, now = catalogue.store, catalogue.clock()
    return {
        id: replace(item.features, contexts=record.contexts())
        for id, item in store.items.items()
        if not (record := store.records[id]).why_hidden(now, catalogue.settings.zone)
    }


def main(task: str, work: Path, models: Path) -> None:
    transaction = Transaction(database := Database(work / "store"))
    settings = Header(transaction).remembered_settings() or Settings()
    catalogue = LiveCatalogue(transaction, settings, time.time).snapshot()
    versions = Versions(models, database, catalogue.store.vector_space.value, lambda: catalogue.index)
    training = run(catalogue, ReaderStore(database), versions, work / "version" if task == "train" else None)
    (work / "training.json").write_text(training.model_dump_json(), encoding="utf-8")
    database.close()
