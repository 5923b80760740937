"""The trainer's work: `python -m recsys_core.training train|evaluate WORK MODELS`.

It reads the checkpoint in WORK/store, writes its verdict to WORK/training.json, and leaves WORK/version if
there is something to publish.
"""

from pathlib import Path

from recsys_core.pipeline.reconfigure import remembered_settings
from recsys_core.pipeline.state import State
from recsys_core.pipeline.versions import MANIFEST
from recsys_core.store.feature_store import FeatureStore
from recsys_core.training.content_model import export_content_model
from recsys_core.training.course import TooLittleDataError, Trained, train
from recsys_core.training.export import export_towers
from schemas.results import Evaluation, Method, ModelVersion, Training
from schemas.settings import Settings
from schemas.times import rfc3339

_RIVALS: dict[Method, str] = {"model-free": "the model-free feed", "current": "the current one"}


def run(state: State, version: Path | None) -> Training:
    """Train and evaluate, and write a version into that folder if one should be published."""
    now, current = rfc3339(state.clock()), state.versions.model
    trained: Trained | None
    try:
        trained = train(state, current)
        objection = objection_to(trained.evaluation)
    except TooLittleDataError as error:
        trained, objection = None, str(error)
    evaluation = trained.evaluation if trained else None
    if version is None:
        return Training(
            at=now, outcome=objection or "the new model would be published", evaluation=evaluation
        )
    if objection and current:
        return Training(at=now, outcome=f"{objection}; the current model stays", evaluation=evaluation)
    _write(state, None if objection else trained, now, version)
    outcome = (
        f"{objection}; only the content model is published" if objection else "the new model is published"
    )
    return Training(at=now, outcome=outcome, evaluation=evaluation)


def objection_to(evaluation: Evaluation) -> str:
    ours = evaluation.methods["feed"].ndcg
    for rival, name in _RIVALS.items():
        if (figures := evaluation.methods.get(rival)) and figures.ndcg > ours:
            return f"the new model is worse than {name} (nDCG {ours:.4f} against {figures.ndcg:.4f})"
    return ""


def _write(state: State, trained: Trained | None, now: str, folder: Path) -> None:
    folder.mkdir()
    items = {id: item.features for id, item in state.store.items.items()}
    export_content_model(items, state.settings, folder / "content")
    if trained:
        trained.model.save(folder)
        export_towers(trained, state.index, folder)
    manifest = ModelVersion(
        trained_at=now,
        towers=trained is not None,
        embedding_model=state.settings.embedding.model,
        evaluation=trained.evaluation if trained else None,
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2, exclude_unset=True), encoding="utf-8")


def main(task: str, work: Path, models: Path) -> None:
    store = FeatureStore(work / "store")
    state = State(store, remembered_settings(store) or Settings(), models)
    training = run(state, work / "version" if task == "train" else None)
    (work / "training.json").write_text(training.model_dump_json(), encoding="utf-8")
    store.database.close()
