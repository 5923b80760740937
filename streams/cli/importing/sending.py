"""Sources go to their destination in parts, and each rejected event is named at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

from msgspec.structs import replace
from pydantic import BaseModel, Field

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import SeealsoError, UsageError, some_of
from schemas.results import ImportReceipt
from streams.cli.importing.empty_sources import is_event_log, nothing_in
from streams.cli.progress import progress_bars
from streams.cli.terminal import say
from streams.importers.files import Source
from streams.runtime.topology import CONTENT
from streams.service.operations import ImportPart

Destination = Callable[[ImportPart], ImportReceipt]

_REJECTS_NAMED = 100


class Tally(BaseModel):
    accepted: int = 0
    rejected: int = 0
    unpublished: int | None = Field(None, exclude_if=lambda count: count is None)


def send(
    destination: Destination,
    sources: Sequence[Source],
    name: str | None = None,
    last: Sequence[Envelope] = (),
) -> tuple[Tally, list[SeealsoError]]:
    """A source that breaks off does not stop the others; its error is returned. `name` is for all of them."""
    tally, kept_hidden = Tally(), list[str]()
    broken: list[SeealsoError] = []
    with progress_bars() as progress, _told_if_interrupted(tally):
        bar = progress.add_task("Reading", total=sum(source.size for source in sources) or None)
        for part in _parts(chain(_events(sources, name, broken, is_emptied=bool(last)), last)):
            receipt = destination(part)
            named = receipt.errors[: max(0, _REJECTS_NAMED - tally.rejected)]
            say(*(f"{error.origin}: {error.reason}" for error in named))
            tally.accepted += receipt.accepted
            tally.rejected += receipt.rejected
            kept_hidden += receipt.kept_hidden
            progress.update(bar, completed=sum(source.bytes_read for source in sources))
    if tally.rejected > _REJECTS_NAMED:
        say(f"... and {tally.rejected - _REJECTS_NAMED:,} more; `seealso rejected --all` lists them.")
    if kept_hidden:
        say(f"Still hidden, as their takedown is newer than their source: {some_of(kept_hidden)}.")
        say("To show them again, import a new export, touch a source file, or edit a built page.")
    say(*sorted({note for source in sources for note in source.notes}))
    return tally, broken


@contextmanager
def _told_if_interrupted(tally: Tally) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say(f"Interrupted after {tally.accepted:,} events, which are kept. The import may be run again.")
        raise


def _events(
    sources: Sequence[Source], name: str | None, broken: list[SeealsoError], is_emptied: bool
) -> Iterator[Envelope]:
    """An empty source is no failure where `--sync --force` has items to remove."""
    for source in sources:
        try:
            empty = True
            for envelope in source:
                empty = False
                yield replace(envelope, source=name) if name else envelope
            if empty and is_event_log(source):
                say(f"{source.name} holds no events.")
            elif empty and not is_emptied:
                broken.append(UsageError(nothing_in(source)))
        except SeealsoError as error:
            broken.append(error)


def _parts(envelopes: Iterable[Envelope]) -> Iterator[ImportPart]:
    part: list[Envelope] = []
    size = 0
    for envelope in envelopes:
        if CONTENT.is_full(len(part), size):
            yield ImportPart(part, more=True)
            part, size = [], 0
        part.append(envelope)
        size += len(envelope.raw)
    yield ImportPart(part, more=False)
