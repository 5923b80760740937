"""The options that every command takes, and what they lead to."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, TypeVar

from pydantic import BaseModel, ValidationError
from typer import Option

from recsys_core.content.reconfigure import GivenSettings
from schemas.errors import UsageError, describe
from schemas.settings import read_settings
from streams.cli.progress import work_until_idle
from streams.cli.terminal import say
from streams.service.access import open_service
from streams.service.folder import DataFolder
from streams.service.operations import Service

DEFAULT_DATA = Path("seealso-data")
_DEFAULT_CONFIG = Path("seealso.toml")

Data = Annotated[Path, Option("--data", envvar="SEEALSO_DATA", metavar="DIR", help="The data folder.")]
Config = Annotated[
    Path | None,
    Option(
        "--config",
        envvar="SEEALSO_CONFIG",
        metavar="FILE",
        help="Settings. By default ./seealso.toml, else those last used on the data folder.",
    ),
]
Json = Annotated[bool, Option("--json", envvar="SEEALSO_JSON", help="Print JSON.")]
Context = Annotated[str, Option(help="The context whose items and weights count.")]
Limit = Annotated[int, Option(help="How many items.")]
Offset = Annotated[int, Option(help="How many to skip.")]
Host = Annotated[str, Option(envvar="SEEALSO_HOST", help="The address to listen on.")]
KafkaConfig = Annotated[
    Path | None,
    Option(envvar="SEEALSO_KAFKA_CONFIG", metavar="FILE", help="librdkafka properties, for TLS and SASL."),
]
Port = Annotated[int, Option(envvar="SEEALSO_PORT", min=0, max=65535, help="0 takes any free port.")]

_Query = TypeVar("_Query", bound=BaseModel)


def query_of(query: type[_Query], options: Mapping[str, object]) -> _Query:
    """Build a query from those of a command's options that it has, and that were given."""
    try:
        return query.model_validate(
            {n: value for n, value in options.items() if n in query.model_fields and value is not None}
        )
    except ValidationError as error:
        raise UsageError(describe(error.errors())) from None


def given_settings(config: Path | None, binding: bool = True) -> GivenSettings | None:
    if config is None and not _DEFAULT_CONFIG.exists():
        return None
    file = config or _DEFAULT_CONFIG
    return GivenSettings(read_settings(file), file.resolve(), binding)


@contextmanager
def reading(
    data: Path, config: Path | None, catch_up: bool = True, must_exist: bool = False, remembered: bool = False
) -> Iterator[Service]:
    """The service for a command that adds nothing, and so should leave no new folder behind."""
    settings = None if remembered else given_settings(config, binding=config is not None)
    with ExitStack() as stack:
        if not DataFolder(data).store.exists():
            message = f"there is no store in {data}; `seealso import` makes one, and --data names another"
            if must_exist:  # an empty result would pass for success
                raise UsageError(message)
            say(f"Note: {message}.")
            data = Path(stack.enter_context(TemporaryDirectory()))
        service = stack.enter_context(open_service(DataFolder(data), settings, say))
        if catch_up and not service.has_server:
            work_until_idle(service)
        yield service
