"""The trainer's work: `python -m recsys_core.training train|evaluate WORK MODELS`.

It reads the checkpoint in WORK/store, writes its verdict to WORK/training.json, and leaves WORK/version if
there is something to publish.
"""

import shutil
import time
from pathlib import Path

from msgspec.structs import replace

from recsys_core.catalogue.features import Features, digest
from recsys_core.content.catalogue import Catalogue, LiveCatalogue
from recsys_core.content.header import Header
from recsys_core.models.versions import CONTENT_MODEL, MANIFEST, Manifest, Versions
from recsys_core.readers.store import ReaderStore
from recsys_core.store.database import Database
from recsys_core.store.tables import Transaction
from recsys_core.training.content_model import export_content_model
from recsys_core.training.export import export_towers
from recsys_core.training.pipeline import TooLittleDataError, Trained, train
from schemas.results import Evaluation, Method, Training
from schemas.settings import Settings
from schemas.times import rfc3339

_RIVALS: dict[Method, str] = {"model-free": "the model-free feed", "current": "the current one"}


def run(catalogue: Catalogue, readers: ReaderStore, versions: Versions, version: Path | None) -> Training:
    """Train and evaluate, and write a version into that folder if one should be published."""
    now, current = rfc3339(catalogue.clock()), versions.model
    trained: Trained | None
    try:
        trained = train(catalogue, readers, current)
        objection = objection_to(trained.evaluation)
    except TooLittleDataError as error:
        trained, objection = None, str(error)
    evaluation = trained.evaluation if trained else None
    if version is None:
        return Training(
            at=now, outcome=objection or "the new model would be published", evaluation=evaluation
        )
    items = _visible_items(catalogue)
    holdings = digest([catalogue.settings.model_dump_json(), *map(digest, items.items())]).hex()
    if objection and current and (kept := versions.describe(versions.number)):
        outcome = f"{objection}; the current model stays"
        if kept.catalogue == holdings and (versions.folder / str(kept.version) / CONTENT_MODEL).exists():
            return Training(at=now, outcome=outcome, evaluation=evaluation)
        outcome += ", and is published with a new content model"
        source = versions.folder / str(kept.version)
        shutil.copytree(source, version, ignore=shutil.ignore_patterns(CONTENT_MODEL, MANIFEST))
        manifest = kept.model_copy(update={"catalogue": holdings})
    else:
        outcome = (
            f"{objection}; only the content model is published" if objection else "the new model is published"
        )
        version.mkdir()
        if trained and not objection:
            trained.model.save(version)
            export_towers(trained, catalogue.index, version)
        manifest = Manifest(
            trained_at=now,
            towers=not objection,
            embedding_model=catalogue.settings.embedding.model,
            evaluation=None if objection else evaluation,
            vector_space=catalogue.store.vector_space.value,
            catalogue=holdings,
        )
    export_content_model(items, catalogue.settings, version / CONTENT_MODEL)
    text = manifest.model_dump_json(indent=2, exclude={"version", "folder", "current"})
    (version / MANIFEST).write_text(text, encoding="utf-8")
    return Training(at=now, outcome=outcome, evaluation=evaluation)


def objection_to(evaluation: Evaluation) -> str:
    ours = evaluation.methods["feed"].ndcg
    for rival, name in _RIVALS.items():
        if (figures := evaluation.methods.get(rival)) and figures.ndcg > ours:
            return f"the new model is worse than {name} (nDCG {ours:.4f} against {figures.ndcg:.4f})"
    return ""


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
