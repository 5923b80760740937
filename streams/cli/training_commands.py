"""The commands that train and choose models."""

from typing import Annotated

from typer import Exit, Option, Typer

from schemas.results import Figures, Interval, Method, ModelVersions, Training
from streams.cli.options import (
    DEFAULT_DATA,
    Config,
    Data,
    Json,
    reading,
)
from streams.cli.tables import show_table
from streams.cli.terminal import out, printable, say, show

app = Typer()


@app.command()
def train(data: Data = DEFAULT_DATA, config: Config = None, json: Json = False) -> None:
    """Train a model, and publish it unless it is worse than what there is."""
    with reading(data, config, must_exist=True) as service:
        say("Training; this may take minutes.")
        training = service.train()
    show(training, json, _show_training)
    raise Exit(int(training.failed))


@app.command()
def evaluate(data: Data = DEFAULT_DATA, config: Config = None, json: Json = False) -> None:
    """Train on the earlier feedback and judge on the latest, without publishing."""
    with reading(data, config, must_exist=True) as service:
        say("Training; this may take minutes.")
        training = service.evaluate()
    show(training, json, _show_training)


@app.command()
def models(
    use: Annotated[int | None, Option(metavar="VERSION", help="Switch to this version first.")] = None,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """List the model versions, or go back to one."""
    with reading(data, config, catch_up=False) as service:
        versions = service.models() if use is None else service.use_model(use)
    show(versions, json, _show_versions)


def _show_training(training: Training) -> None:
    if evaluation := training.evaluation:
        out.print(f"From {evaluation.held_out_from} to {evaluation.held_out_until}, with 95% intervals.")
        _show_figures(f"{evaluation.reads:,} feeds, against the next read", evaluation.next_read)
        _show_figures(f"{evaluation.feeds:,} feeds, against the next days", evaluation.methods)
    version = f", as version {training.published}" if training.published else ""
    out.print(printable(f"{training.outcome[:1].upper()}{training.outcome[1:]}{version}."), soft_wrap=True)


def _show_figures(judged: str, methods: dict[Method, Figures]) -> None:
    out.print(f"The first ten entries of {judged}:")
    rows = (
        (
            method,
            _spanned(one.ndcg_interval),
            _spanned(one.feed_gain),
            f"{one.recall:.3f}",
            f"{one.coverage:.3f}",
        )
        for method, one in methods.items()
    )
    show_table(("Method", "nDCG", "The feed's gain", "Recall", "Coverage"), rows)


def _spanned(interval: Interval | None) -> str:
    return f"{interval.mean:.3f} ± {interval.high - interval.mean:.3f}" if interval else ""


def _show_versions(models: ModelVersions) -> None:
    if not models.versions:
        out.print("No model yet; `seealso train` makes one.")
        return
    rows = (
        (
            str(version.version),
            "in use" if version.current else "",
            version.trained_at,
            "content, towers, ranker" if version.towers else "content",
            f"{version.evaluation.methods['feed'].ndcg:.4f}" if version.evaluation else "",
        )
        for version in models.versions
    )
    show_table(("Version", "", "Trained", "Holds", "nDCG"), rows)
