"""The commands about readers and what they read."""

from functools import partial
from typing import Annotated

from typer import Option, Typer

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
from streams.cli.terminal import show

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
    show(page, json, partial(reader_tables.show_feed, offset=offset))


@app.command()
def trending(
    context: Context = DEFAULT_CONTEXT,
    language: Language = None,
    limit: Limit = 10,
    offset: Offset = 0,
    half_life_hours: Annotated[float | None, Option(help="After how long a read counts half.")] = None,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """List what is read most at present."""
    query = query_of(TrendingQuery, locals())
    with reading(data, config) as service:
        page = service.trending(query)
    show(page, json, partial(tables.show_page, offset=offset))


@app.command()
def reader(id: str, data: Data = DEFAULT_DATA, config: Config = None, json: Json = False) -> None:
    """Print all that is held on a reader."""
    with reading(data, config, must_exist=True) as service:
        dossier = service.reader(id)
    show(dossier, json, reader_tables.show_dossier)
