"""The files that `import` takes, each read by its kind."""

import gzip
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast
from zipfile import BadZipFile

from msgspec.structs import replace

from recsys_core.store.entries import Envelope
from schemas.errors import UsageError
from streams.importers.json_events import split_events
from streams.importers.search_console import search_events
from streams.importers.sheets import csv_sheet, workbook_sheets, zipped_sheets

STANDARD_INPUT = Path("-")


class EventFile:
    """Checks that the file can be read, so that a mistyped name stops an import before it starts."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.name = "stdin" if path == STANDARD_INPUT else str(path).encode(errors="replace").decode()
        self.size = self.bytes_read = 0
        self._written: float | None = None  # a pipe has no such time
        try:
            if path != STANDARD_INPUT and not path.is_fifo():
                path.open("rb").close()
                self.size, self._written = path.stat().st_size, path.stat().st_mtime
        except OSError as error:
            raise UsageError(f"{self.name}: {error.strerror}") from None

    def __iter__(self) -> Iterator[Envelope]:
        try:
            with ExitStack() as stack:
                file = (
                    sys.stdin.buffer
                    if self._path == STANDARD_INPUT
                    else stack.enter_context(self._path.open("rb"))
                )
                for envelope in self._read(file, stack):
                    self.bytes_read = file.tell() if self.size and not file.closed else self.size
                    yield replace(envelope, file_time=time.time() if self._written is None else self._written)
        except (OSError, EOFError, zlib.error, BadZipFile, NotImplementedError) as error:
            raise UsageError(f"{self.name}: cannot be read to its end: {error}") from None

    def _read(self, file: IO[bytes], stack: ExitStack) -> Iterator[Envelope]:
        match self._path.suffix.lower():
            case ".gz":
                return split_events(cast(IO[bytes], stack.enter_context(gzip.open(file))), self.name)
            case ".csv" | ".tsv":
                return search_events([csv_sheet(file, self.name)], self.name)
            case ".zip":
                return search_events(zipped_sheets(file, self.name), self.name)
            case ".xlsx":
                return search_events(workbook_sheets(file, self.name), self.name)
            case ".xls" | ".ods" | ".numbers":
                raise UsageError(f"{self.name}: save it as .xlsx or .csv")
        return split_events(file, self.name)
