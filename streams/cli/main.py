"""The commands and their options."""

import atexit
import gc
import re
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from pydantic import RootModel
from typer import Argument, Exit, Option, Typer

from schemas.errors import SeealsoError, UsageError
from schemas.queries import PAGE_LENGTH, ExplainQuery
from schemas.settings import DEFAULT_CONTEXT, Settings
from streams.cli import (
    editor_commands,
    key_commands,
    list_commands,
    reader_commands,
    tables,
    training_commands,
)
from streams.cli.importing import command as import_command
from streams.cli.logging_setup import start_logging
from streams.cli.options import (
    DEFAULT_DATA,
    Config,
    Context,
    Data,
    Host,
    Json,
    KafkaConfig,
    Port,
    given_settings,
    query_of,
    reading,
)
from streams.cli.terminal import out, print_json, printable, say, show
from streams.service.backup import check_target, copy_out
from streams.service.folder import SNAPSHOTS, DataFolder
from streams.service.worker import Connections

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

_STATUS_WORK_SECONDS = 2


def _print_version(asked: bool) -> None:
    if asked:
        out.print(f"seealso {version('seealso')}")
        raise Exit


@app.callback()
def seealso(
    _: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Related articles for publishers, seconds after each publish."""


@app.command()
def demo(
    serve: Annotated[bool, Option("--serve", help="Then serve the console and a sample page.")] = False,
    port: Port = 0,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """Publish an article into a sample catalogue, and see where it lands. It ignores --data and --json."""
    from streams.cli.demo.tour import run_demo

    run_demo(given_settings(config), serve, port)


app.add_typer(import_command.app)


@app.command()
def serve(
    kafka: Annotated[
        str | None, Option(envvar="SEEALSO_KAFKA", metavar="HOST:PORT", help="Read events from Kafka.")
    ] = None,
    redis: Annotated[
        str | None, Option(envvar="SEEALSO_REDIS", metavar="URL", help="Write lists to Redis.")
    ] = None,
    host: Host = "127.0.0.1",
    port: Port = 8400,
    take_over: Annotated[
        bool,
        Option(
            "--take-over",
            envvar="SEEALSO_TAKE_OVER",
            help="Replace Redis keys written from another data folder. It works once.",
        ),
    ] = False,
    take_over_from: Annotated[
        str | None,
        Option(
            envvar="SEEALSO_TAKE_OVER_FROM",
            metavar="CODE",
            help="Take over again, with the code that the refusal gave.",
        ),
    ] = None,
    share: Annotated[
        bool, Option("--share", envvar="SEEALSO_SHARE", help="Divide the work with other servers.")
    ] = False,
    advertise: Annotated[
        str,
        Option(
            envvar="SEEALSO_ADVERTISE",
            metavar="URL",
            help="With --share: where the other workers reach this one.",
        ),
    ] = "",
    kafka_config: KafkaConfig = None,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """Keep the lists up to date, and answer over HTTP."""
    from streams.server.serve import serve

    settings = given_settings(config)
    start_logging(json)
    if share and not kafka:
        raise UsageError("--share needs --kafka, which divides the work")
    if advertise and not re.fullmatch(r"https?://[\w.:\[\]/-]+", advertise):
        raise UsageError("--advertise takes a URL such as http://10.0.0.5:8400")
    connections = Connections(
        kafka, redis, take_over_from or take_over, share, kafka_config, advertise.rstrip("/")
    )
    serve(DataFolder(data), settings, connections, host or "127.0.0.1", port)


@app.command()
def pixel(
    kafka: Annotated[
        str, Option(envvar="SEEALSO_KAFKA", metavar="HOST:PORT", help="Where the feedback goes.")
    ],
    host: Host = "127.0.0.1",
    port: Port = 8401,
    kafka_config: KafkaConfig = None,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """Serve only the tracking pixel, with no data folder, and produce to Kafka."""
    from streams.server.pixel_only import serve_pixel

    settings = given.settings if (given := given_settings(config)) else Settings()
    start_logging(json)
    serve_pixel(settings, kafka, kafka_config, host or "127.0.0.1", port)


app.add_typer(list_commands.app)


@app.command()
def explain(
    id: str,
    other: str,
    context: Context = DEFAULT_CONTEXT,
    limit: Annotated[int, Option(help="The length of the list.")] = PAGE_LENGTH,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """Split the score of OTHER in the list of ID into its signals, and say what keeps it out."""
    query = query_of(ExplainQuery, locals())
    with reading(data, config) as service:
        why = service.explain(query)
    show(why, json, tables.show_explanation)


app.add_typer(editor_commands.app)
app.add_typer(reader_commands.app)
app.add_typer(training_commands.app)
app.add_typer(key_commands.app)


@app.command()
def backup(
    target: Annotated[Path, Argument(metavar="DIR")],
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """Copy the store and the model in use, as of one moment, into a new data folder."""
    check_target(target)
    with reading(data, config, catch_up=False, must_exist=True) as service:
        copy_out(data / SNAPSHOTS / service.snapshot(), target)
    done = RootModel[dict[str, str]]({"backup": str(target)})
    show(done, json, lambda _: out.print(printable(f"The backup is in {target}.")))


@app.command()
def verify(
    all: Annotated[
        bool, Option("--all", help="Check every list of a large catalogue, not a sample.")
    ] = False,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """Compare the stored lists with a plain computation from the merged events."""
    with reading(data, config, must_exist=True) as service:
        verdict = service.verify(all)
    show(verdict, json, tables.show_verdict)
    raise Exit(int(bool(verdict.faults)))


@app.command()
def rejected(
    limit: Annotated[int, Option(min=1, help="How many of the latest to show.")] = 50,
    all: Annotated[bool, Option("--all", help="Show them all.")] = False,
    clear: Annotated[bool, Option("--clear", help="Forget them all.")] = False,
    data: Data = DEFAULT_DATA,
    config: Config = None,
    json: Json = False,
) -> None:
    """Show the events that could not be used, with their origin and the reason."""
    with reading(data, config, catch_up=False) as service:
        if clear:
            count = service.forget_rejected()["forgotten"]
            show(
                RootModel({"forgotten": count}), json, lambda _: say(f"Rejected events forgotten: {count:,}.")
            )
        elif json:
            print_json(service.rejected(None if all else limit))
        else:
            tables.show_rejected(list(service.rejected(None if all else limit)))


@app.command()
def status(data: Data = DEFAULT_DATA, config: Config = None, json: Json = False) -> None:
    """Show what the store holds, what is waiting, and what needs a look."""
    with reading(data, config, catch_up=False) as service:
        if not service.has_server:
            service.let_work(_STATUS_WORK_SECONDS)  # a long backlog is reported, not waited for
        state = service.status()
    show(state, json, tables.show_status)


def main() -> None:
    atexit.register(gc.freeze)  # collecting garbage on the way out takes a tenth of a short command
    try:
        app(prog_name="seealso")
    except SeealsoError as error:
        say(*f"seealso: {error}".split("\n"))
        sys.exit(error.exit_status)
    except UnicodeEncodeError:
        say("seealso: an argument is not UTF-8")
        sys.exit(UsageError.exit_status)
    except OSError as error:
        say(f"seealso: {error}")
        sys.exit(1)
