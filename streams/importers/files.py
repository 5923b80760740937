"""Files of events, plain or compressed."""

import gzip
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, cast

from msgspec.structs import replace

from recsys_core.store.entries import Envelope
from schemas.errors import UsageError
from streams.importers.json_events import split_events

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
                packed = self._path.suffix.lower() == ".gz"
                source = cast(IO[bytes], stack.enter_context(gzip.open(file))) if packed else file
                for envelope in split_events(source, self.name, self._written):
                    self.bytes_read = file.tell() if self.size else 0
                    yield envelope if self._written is not None else replace(envelope, file_time=time.time())
        except (OSError, EOFError, zlib.error) as error:
            raise UsageError(f"{self.name}: cannot be read to its end: {error}") from None
