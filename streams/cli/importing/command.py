"""The command and its options."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Argument, Exit, Option, Typer

from schemas.errors import SeealsoError, UsageError
from schemas.settings import Settings
from streams.cli.options import DEFAULT_DATA, Config, Data, Json, KafkaConfig, given_settings, reading
from streams.cli.progress import work_until_idle
from streams.cli.terminal import out, print_json, say
from streams.service.access import open_service
from streams.service.folder import DataFolder
from streams.service.operations import ImportPart

if TYPE_CHECKING:
    from streams.cli.importing.sending import Tally

app = Typer()


@app.command("import")
def import_(
    files: Annotated[
        list[Path], Argument(help="Events, exports, feeds, tables, built sites or Markdown; - is stdin.")
    ],
    sync: Annotated[bool, Option("--sync", help="Also unpublish what the source no longer has.")] = False,
    force: Annotated[bool, Option("--force", help="Let --sync remove more than a fifth.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Say what would happen, and change nothing.")] = False,
    source: Annotated[
        str | None, Option(metavar="NAME", help="The name by which --sync knows these files.")
    ] = None,
    post_type: Annotated[
        list[str] | None, Option(help="A further WordPress post type that is public.")
    ] = None,
    path_urls: Annotated[
        bool, Option("--path-urls", help="In a plain folder of Markdown, a/b.md is published at /a/b/.")
    ] = False,
    kafka: Annotated[str | None, Option(metavar="HOST:PORT", help="Only produce to the topics.")] = None,
    kafka_config: KafkaConfig = None,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """Apply what these files hold, and wait until every list is up to date."""
    # Imported here because the other commands should start quickly.
    from streams.cli.importing.destinations import Backfill, DryRun
    from streams.cli.importing.sending import send
    from streams.cli.importing.sync import removals
    from streams.importers.files import apply_settings, open_source

    given, sources = given_settings(config), [open_source(path, post_type or (), path_urls) for path in files]
    if sync and not all(path.is_file() or path.is_dir() for path in files):
        raise UsageError("--sync reads its sources twice, so it cannot take a pipe")
    if dry_run or kafka:
        gone, settings = [], given.settings if given else None
        if sync or DataFolder(data).store.exists():
            # Settings that are handed to a store change it.
            with reading(data, None, catch_up=False, must_exist=not dry_run, remembered=True) as service:
                settings = service.settings() if service.has_server else settings or service.settings()
                gone = removals(service, sources, source, force, dry_run) if sync else []
        settings = settings or Settings()
        apply_settings(sources, settings)
        destination = Backfill(kafka, kafka_config, settings) if kafka and not dry_run else DryRun(settings)
        tally, broken = send(destination, sources, source, gone)
        outcome = "nothing was changed" if dry_run else f"produced to the topics of {settings.prefix!r}"
    else:
        with open_service(DataFolder(data), given, say, will_embed=True) as service:
            apply_settings(sources, service.settings())
            gone = removals(service, sources, source, force, dry_run) if sync else []
            try:
                tally, broken = send(service.import_part, sources, source, gone)
            except KeyboardInterrupt:
                if service.has_server:  # it would hold its rebuilding back for the next part
                    service.import_part(ImportPart([], more=False))
                raise
            status = work_until_idle(service)
        say(*status.notes)
        outcome = f"visible items: {status.items:,}"
    if sync:
        tally.accepted, tally.unpublished = tally.accepted - len(gone), len(gone)
    _finish(tally, broken, outcome, json)


def _finish(tally: "Tally", broken: Sequence[SeealsoError], outcome: str, json: bool) -> NoReturn:
    say(*map(str, broken))
    if json:
        print_json([tally])
    else:
        out.print(
            f"{', '.join(f'{count:,} {what}' for what, count in tally.model_dump().items())}; {outcome}"
        )
    raise Exit(broken[0].exit_status if broken else int(tally.rejected > 0))
