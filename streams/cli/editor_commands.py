"""The commands that editors use: one item in full, and the reports."""

from typing import Annotated

from typer import Argument, Option, Typer

from schemas.errors import UsageError, excerpt
from schemas.queries import ReportQuery
from schemas.reports import REPORT_TYPES
from schemas.settings import DEFAULT_CONTEXT
from streams.cli import editor_tables
from streams.cli.options import DEFAULT_DATA, Config, Context, Data, Json, query_of, reading
from streams.cli.terminal import show

app = Typer()


@app.command()
def item(id: str, data: Data = DEFAULT_DATA, config: Config = None, json: Json = False) -> None:
    """Show an item's fields, its labels with their sources, its picks and related searches."""
    with reading(data, config) as service:
        details = service.item(id)
    show(details, json, editor_tables.show_item)


@app.command()
def report(
    name: Annotated[str, Argument(help="flow, views, clicks, searches or links.")],
    since: Annotated[str | None, Option(metavar="TIME", help="The start of the period.")] = None,
    until: Annotated[str | None, Option(metavar="TIME", help="Its end; a date includes its day.")] = None,
    days: Annotated[float | None, Option(help="Its length, counted back from its end or now.")] = None,
    limit: Annotated[int, Option(help="How many rows each table has at most.")] = 20,
    context: Context = DEFAULT_CONTEXT,
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """Report how far visits go, what is read, clicked or searched for, or what nothing links to."""
    query = query_of(ReportQuery, locals())
    if name not in REPORT_TYPES:
        raise UsageError(f"unknown report {excerpt(name)}; there are {', '.join(REPORT_TYPES)}")
    with reading(data, config, must_exist=True) as service:
        result = service.report(name, query)
    if csv:
        editor_tables.print_csv(result)
    else:
        show(result, json, editor_tables.show_report)
