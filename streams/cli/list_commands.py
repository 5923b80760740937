"""The commands that print lists."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from schemas.errors import UsageError, some_of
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
from streams.cli.exporting.data_file import write_data_file
from streams.cli.filters import Asker, GivenFilters, Unread, with_filters
from streams.cli.list_files import read_draft, read_readers
from streams.cli.options import DEFAULT_DATA, Config, Context, Data, Json, Limit, Offset, query_of, reading
from streams.cli.terminal import print_json, say, show
from streams.service.operations import Service

app = Typer()

_LINKS_IN_A_DATA_FILE, _FAULTS_NAMED = 5, 100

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
    into: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write the links into a site's built pages instead.")
    ] = None,
    by: _By = "content",
    limit: Annotated[
        int | None, Option(help="With --into, --to or --feeds: how many entries each list gets.")
    ] = None,
    context: Context = DEFAULT_CONTEXT,
    filters: GivenFilters,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """Print every list of a context, as JSON Lines."""
    if feeds + events + bool(to) + bool(into) > 1:
        raise UsageError("give only one of --feeds, --events, --into and --to")
    if by != "content" and (feeds or events):
        raise UsageError("--by goes with neither --feeds nor --events")
    if readers and not feeds:
        raise UsageError("--readers goes with --feeds")
    if (filters or limit is not None) and not (to or into or feeds):
        raise UsageError("--limit and the filters go with --into, --to or --feeds")
    options = filters | {"context": context, "limit": limit}
    of_feeds = query_of(FeedsExport, options | {"readers": readers and read_readers(readers)})
    of_links = query_of(SimilarQuery, options | {"id": "", "by": by, "limit": limit or _LINKS_IN_A_DATA_FILE})
    with reading(data, config, must_exist=True) as service:
        if to:
            say(f"Wrote the links of {write_data_file(service, of_links, to):,} pages to {to}.")
        elif into:
            kind = "similar" if by == "content" else by
            _fill_pages(service, into, context, filters | {"list": kind, "limit": limit})
        elif events:
            print_json(service.export_events())
        else:
            print_json(service.export_feeds(of_feeds) if feeds else service.export(context, of_links.by))


def _fill_pages(service: Service, folder: Path, context: str, defaults: dict[str, Any]) -> None:
    # Imported here because the other commands should start quickly.
    from streams.cli.exporting.built_pages import fill_pages

    outcome = fill_pages(service, folder, context, defaults)
    say(*outcome.faults[:_FAULTS_NAMED])
    if not (pages := outcome.changed + outcome.unchanged) and not outcome.faults:
        raise UsageError(
            f"no page in {folder} has a place for links. "
            "Put <aside data-seealso hidden><h2>Read on</h2></aside> into your template, and build again."
        )
    if outcome.no_items:
        say(f"No related links, as they are no visible items: {some_of(outcome.no_items)}.")
    left = f"; {len(outcome.faults):,} could not be filled" if outcome.faults else ""
    say(f"Wrote the links of {outcome.changed:,} pages; {outcome.unchanged:,} needed no change{left}.")
    if outcome.faults or len(outcome.no_items) == pages:
        raise Exit(1)
