"""`seealso import`: files go to the service in parts, and each rejected event is named at once."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from pydantic import BaseModel

from recsys_core.store.entries import Envelope
from schemas.errors import SeealsoError
from streams.cli.progress import progress_bars
from streams.cli.terminal import say
from streams.importers.files import EventFile
from streams.logs.base import BATCH_BYTES, BATCH_RECORDS
from streams.service.interface import ImportPart, Service

_REJECTS_NAMED = 100


class Tally(BaseModel):
    accepted: int = 0
    rejected: int = 0


def import_files(service: Service, files: Sequence[EventFile]) -> tuple[Tally, list[SeealsoError]]:
    """A file that breaks off does not stop the others; its error is returned."""
    tally = Tally()
    broken: list[SeealsoError] = []
    with progress_bars() as progress, _ended_if_interrupted(service, tally):
        bar = progress.add_task("Reading", total=sum(file.size for file in files) or None)
        for part in _parts(_events(files, broken)):
            receipt = service.import_part(part)
            named = receipt.errors[: max(0, _REJECTS_NAMED - tally.rejected)]
            say(*(f"{error.origin}: {error.reason}" for error in named))
            tally.accepted += receipt.accepted
            tally.rejected += receipt.rejected
            progress.update(bar, completed=sum(file.bytes_read for file in files))
    if tally.rejected > _REJECTS_NAMED:
        say(f"... and {tally.rejected - _REJECTS_NAMED:,} more; `seealso rejected --all` lists them.")
    return tally, broken


@contextmanager
def _ended_if_interrupted(service: Service, tally: Tally) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if service.has_server:  # it would hold its rebuilding back for the next part
            service.import_part(ImportPart([], more=False))
        say(f"Interrupted after {tally.accepted:,} events, which are kept. The import may be run again.")
        raise


def _events(files: Sequence[EventFile], broken: list[SeealsoError]) -> Iterator[Envelope]:
    for file in files:
        try:
            empty = True
            for envelope in file:
                empty = False
                yield envelope
            if empty:
                say(f"{file.name} holds no events.")
        except SeealsoError as error:
            broken.append(error)


def _parts(envelopes: Iterable[Envelope]) -> Iterator[ImportPart]:
    part: list[Envelope] = []
    size = 0
    for envelope in envelopes:
        if len(part) >= BATCH_RECORDS or size >= BATCH_BYTES:
            yield ImportPart(part, more=True)
            part, size = [], 0
        part.append(envelope)
        size += len(envelope.raw)
    yield ImportPart(part, more=False)
