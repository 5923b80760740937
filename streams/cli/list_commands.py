"""The commands that print lists."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from schemas.errors import UsageError
from schemas.queries import (
    PAGE_LENGTH,
    DraftQuery,
    FeedQuery,
    FeedsExport,
    SearchQuery,
    SimilarQuery,
    TrendingQuery,
)
from schemas.settings import DEFAULT_CONTEXT
from streams.cli import reader_tables, tables
from streams.cli.data_file import write_data_file
from streams.cli.filters import Asker, GivenFilters, Unread, with_filters
from streams.cli.list_files import read_draft, read_readers
from streams.cli.options import DEFAULT_DATA, Config, Context, Data, Json, Limit, Offset, query_of, reading
from streams.cli.terminal import print_json, say, show

app = Typer()

_LINKS_IN_A_DATA_FILE = 5

_By = Annotated[str, Option(help="content, tags, readers (read together), or blend (content and readers).")]


@app.command()
@with_filters
def similar(
    id: Annotated[str | None, Argument()] = None,
    *,
    url: Annotated[str | None, Option(help="Find the item by its url instead.")] = None,
    draft: Annotated[
        Path | None, Option(metavar="FILE", help="An unpublished text instead: JSON, HTML, Markdown or text.")
    ] = None,
    by: _By = "content",
    context: Context = DEFAULT_CONTEXT,
    limit: Annotated[int | None, Option(help="How many items: 10, or 3 by tags.")] = None,
    offset: Offset = 0,
    filters: GivenFilters,
    reader: Asker = None,
    unread: Unread = False,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """List the items most like this one."""
    options = locals() | filters
    if (id, url, draft).count(None) != 2:
        raise UsageError("give one of an item's ID, --url and --draft")
    question = (
        (query_of(DraftQuery, options), read_draft(draft)) if draft else query_of(SimilarQuery, options)
    )
    with reading(data, config) as service:
        page = (
            service.similar_to_draft(*question) if isinstance(question, tuple) else service.similar(question)
        )
    show(page, json, partial(tables.show_page, offset=offset))


@app.command()
@with_filters
def feed(
    reader: str,
    *,
    context: Context = DEFAULT_CONTEXT,
    limit: Limit = PAGE_LENGTH,
    offset: Offset = 0,
    filters: GivenFilters,
    unread: Unread = False,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """List what this reader may want next, and why."""
    query = query_of(FeedQuery, locals() | filters)
    with reading(data, config) as service:
        page = service.feed(query)
    show(page, json, partial(reader_tables.show_feed, offset=offset))


@app.command()
@with_filters
def trending(
    *,
    context: Context = DEFAULT_CONTEXT,
    limit: Limit = PAGE_LENGTH,
    offset: Offset = 0,
    half_life_hours: Annotated[float | None, Option(help="After how long a read counts half.")] = None,
    filters: GivenFilters,
    reader: Asker = None,
    unread: Unread = False,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """List what is read most at present."""
    query = query_of(TrendingQuery, locals() | filters)
    with reading(data, config) as service:
        page = service.trending(query)
    show(page, json, partial(tables.show_page, offset=offset))


@app.command()
@with_filters
def search(
    q: Annotated[str, Argument(metavar="TEXT")],
    *,
    context: Context = DEFAULT_CONTEXT,
    limit: Limit = PAGE_LENGTH,
    offset: Offset = 0,
    filters: GivenFilters,
    reader: Asker = None,
    unread: Unread = False,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """List the items that match a text, by words and meaning."""
    query = query_of(SearchQuery, locals() | filters)
    with reading(data, config) as service:
        page = service.search(query)
    show(page, json, partial(tables.show_page, offset=offset))


@app.command()
@with_filters
def export(
    *,
    feeds: Annotated[bool, Option("--feeds", help="Print every reader's feed instead.")] = False,
    readers: Annotated[
        Path | None, Option(metavar="FILE", help="With --feeds: only these readers, one id on each line.")
    ] = None,
    events: Annotated[bool, Option("--events", help="Print all that is stored, as events.")] = False,
    to: Annotated[
        Path | None, Option(metavar="FILE", help="Write a data file for Hugo or Jekyll instead.")
    ] = None,
    by: _By = "content",
    limit: Annotated[
        int | None, Option(help="With --to or --feeds: how many entries each list gets.")
    ] = None,
    context: Context = DEFAULT_CONTEXT,
    filters: GivenFilters,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """Print every list of a context, as JSON Lines."""
    if feeds + events + bool(to) > 1:
        raise UsageError("give only one of --feeds, --events and --to")
    if by != "content" and (feeds or events):
        raise UsageError("--by goes with neither --feeds nor --events")
    if readers and not feeds:
        raise UsageError("--readers goes with --feeds")
    if (filters or limit is not None) and not (to or feeds):
        raise UsageError("--limit and the filters go with --to or --feeds")
    options = filters | {"context": context, "limit": limit}
    of_feeds = query_of(FeedsExport, options | {"readers": readers and read_readers(readers)})
    of_links = query_of(SimilarQuery, options | {"id": "", "by": by, "limit": limit or _LINKS_IN_A_DATA_FILE})
    with reading(data, config, must_exist=True) as service:
        if to:
            say(f"Wrote the links of {write_data_file(service, of_links, to):,} pages to {to}.")
        elif events:
            print_json(service.export_events())
        else:
            print_json(service.export_feeds(of_feeds) if feeds else service.export(context, of_links.by))
