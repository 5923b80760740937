"""The commands about readers, and the models trained on what they do."""

from typing import Annotated

from typer import Exit, Option, Typer

from schemas.queries import FeedQuery, TrendingQuery
from schemas.settings import DEFAULT_CONTEXT
from streams.cli import reader_tables, tables
from streams.cli.options import (
    DEFAULT_DATA,
    Config,
    Context,
    Data,
    Json,
    Language,
    Limit,
    Offset,
    query_of,
    reading,
)
from streams.cli.terminal import print_json, say

app = Typer()


@app.command()
def feed(
    reader: str,
    context: Context = DEFAULT_CONTEXT,
    language: Language = None,
    limit: Limit = 10,
    offset: Offset = 0,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """List what this reader may want next, and why."""
    query = query_of(FeedQuery, locals())
    with reading(data, config) as service:
        page = service.feed(query)
    print_json([page]) if json else reader_tables.show_feed(page, offset)


@app.command()
def trending(
    context: Context = DEFAULT_CONTEXT,
    language: Language = None,
    limit: Limit = 10,
    offset: Offset = 0,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """List what is read most at present."""
    query = query_of(TrendingQuery, locals())
    with reading(data, config) as service:
        page = service.trending(query)
    print_json([page]) if json else tables.show_page(page, offset)


@app.command()
def reader(id: str, data: Data = DEFAULT_DATA, config: Config = None, json: Json = False) -> None:
    """Print all that is held on a reader."""
    with reading(data, config, must_exist=True) as service:
        dossier = service.reader(id)
    print_json([dossier]) if json else reader_tables.show_dossier(dossier)


@app.command()
def train(data: Data = DEFAULT_DATA, config: Config = None, json: Json = False) -> None:
    """Train a model, and publish it unless it is worse than what there is."""
    with reading(data, config, must_exist=True) as service:
        say("Training; this may take minutes.")
        training = service.train()
    print_json([training]) if json else reader_tables.show_training(training)
    raise Exit(int(training.failed))


@app.command()
def evaluate(data: Data = DEFAULT_DATA, config: Config = None, json: Json = False) -> None:
    """Train on the earlier feedback and judge on the latest, without publishing."""
    with reading(data, config, must_exist=True) as service:
        say("Training; this may take minutes.")
        training = service.evaluate()
    print_json([training]) if json else reader_tables.show_training(training)


@app.command()
def models(
    use: Annotated[int | None, Option(metavar="VERSION", help="Switch to this version first.")] = None,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """List the model versions, or go back to one."""
    with reading(data, config, catch_up=False) as service:
        versions = service.models(use)
    print_json([versions]) if json else reader_tables.show_versions(versions)
