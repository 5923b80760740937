"""The files and folders that `import` takes, each read by its kind."""

import gzip
import re
import sys
import time
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import IO, Protocol, cast
from zipfile import BadZipFile

from msgspec import json
from msgspec.structs import replace

from recsys_core.catalogue.incoming import Envelope
from schemas import limits
from schemas.errors import UsageError
from schemas.settings import GhostSettings, Settings
from streams.importers.built.files import is_page
from streams.importers.built.site import BuiltSite
from streams.importers.cms.ghost_export import export_events, is_ghost_export
from streams.importers.cms.json_feeds import is_json_feed, json_feed_events
from streams.importers.cms.xml_files import xml_events
from streams.importers.folder_kinds import why_sources
from streams.importers.json_events import split_events
from streams.importers.posts import whole_document
from streams.importers.static.folder import MarkdownFolder
from streams.importers.static.folder_walk import as_text
from streams.importers.static.generator import MARKDOWN_SUFFIXES
from streams.importers.tables.events import table_events
from streams.importers.tables.sheets import csv_sheet, open_archive, workbook_sheets, zipped_sheets
from streams.importers.tables.substack import substack_table

STANDARD_INPUT = Path("-")
_FIRST_MARK = re.compile(rb'(?:\xef\xbb\xbf)?\s*(\{\s*"(?:db|meta)"|.?)')
_FEED = re.compile(rb"<(?:rss|feed|rdf:RDF)[\s>]")  # wget saves /feed/ as index.html


class Source(Protocol):
    """Iterating raises SeealsoError where it breaks off. Its envelopes have a `file_time` and a `source`."""

    name: str
    size: int
    bytes_read: int
    written: float
    """When it last changed, where that may be later than any of its events. Else 0."""
    prefix: str
    """What its ids start with, if it is a part of a site."""
    notes: set[str]

    def __iter__(self) -> Iterator[Envelope]: ...


def open_source(path: Path, post_types: Collection[str] = (), path_urls: bool = False) -> Source:
    path = substack_table(path) or path
    if path.is_dir():
        return MarkdownFolder(path, path_urls, why) if (why := why_sources(path)) else BuiltSite(path)
    if path.is_file() and path.suffix.lower() in MARKDOWN_SUFFIXES:
        return MarkdownFolder(path, path_urls)
    return EventFile(path, post_types)


def apply_settings(sources: Iterable[Source], settings: Settings) -> None:
    """Sources are opened before the store, which may be what remembers the settings."""
    for source in sources:
        if isinstance(source, EventFile):
            source.ghost = settings.ghost


class EventFile:
    """Checks that the file can be read, so that a mistyped name stops an import before it starts."""

    def __init__(self, path: Path, post_types: Collection[str] = ()) -> None:
        self._path, self._post_types = path, post_types
        self.name = "stdin" if path == STANDARD_INPUT else as_text(path)
        self.size = self.bytes_read = 0
        self.written, self.prefix, self.notes = 0.0, "", set[str]()
        self.ghost = GhostSettings()
        self._saved: float | None = None  # a pipe has no such time
        try:
            if path != STANDARD_INPUT and not path.is_fifo():
                path.open("rb").close()
                self.size, self._saved = path.stat().st_size, path.stat().st_mtime
        except OSError as error:
            raise UsageError(f"{self.name}: {error.strerror}") from None

    def __iter__(self) -> Iterator[Envelope]:
        source = f"file:{Path(self.name).name}"
        try:
            with ExitStack() as stack:
                file = (
                    sys.stdin.buffer
                    if self._path == STANDARD_INPUT
                    else stack.enter_context(self._path.open("rb"))
                )
                content, name = file, self._path.name.lower()
                if name.endswith(".gz"):
                    content, name = cast(BufferedReader, stack.enter_context(gzip.open(file))), name[:-3]
                for envelope in self._read(cast(BufferedReader, content), Path(name).suffix):
                    self.bytes_read = file.tell() if self.size and not file.closed else self.size
                    saved = time.time() if self._saved is None else self._saved
                    yield replace(
                        envelope, file_time=envelope.file_time or saved, source=envelope.source or source
                    )
        except (OSError, EOFError, zlib.error, BadZipFile, NotImplementedError) as error:
            raise UsageError(f"{self.name}: cannot be read to its end: {error}") from None

    def _read(self, file: BufferedReader, suffix: str) -> Iterator[Envelope]:
        match suffix:
            case ".csv" | ".tsv":
                return table_events([csv_sheet(file, self.name, self._path.parent)], self.name, self.notes)
            case ".zip":
                return self._read_zip(file)
            case ".xlsx":
                return table_events(workbook_sheets(file, self.name), self.name, self.notes)
            case ".xls" | ".ods" | ".numbers":
                raise UsageError(f"{self.name}: save it as .xlsx or .csv")
            case ".jsonl" | ".ndjson":
                return split_events(file, self.name)
        head = file.peek(4096)
        mark = _FIRST_MARK.findall(head)[0]
        if is_page(suffix) and not _FEED.search(head):
            raise UsageError(f"{self.name}: it is an HTML page; to import a built site, give its folder")
        if mark == b"<" or suffix in (".xml", ".rss", ".atom"):
            return xml_events(file, self.name, self._post_types, self.notes)
        is_export = len(mark) > 1 and b'"event"' not in head
        small_file = suffix == ".json" and self._path.suffix == suffix and self.size <= limits.DOCUMENT_CHARS
        if is_export or (mark == b"{" and (small_file or b"jsonfeed.org" in head)):
            return self._read_json(whole_document(file, self.name), is_export)
        return split_events(file, self.name)

    def _read_json(self, content: bytes, is_export: bool) -> Iterator[Envelope]:
        try:
            document = json.decode(content.removeprefix(b"\xef\xbb\xbf"))
        except (ValueError, RecursionError) as error:
            if is_export or b"jsonfeed.org" in content[:200]:
                raise UsageError(f"{self.name}: it is cut short or damaged: {error}") from None
            document = {}
        if is_ghost_export(document):
            return export_events(document, self.name, self.ghost, self.notes)
        return (
            json_feed_events(document, self.name)
            if is_json_feed(document)
            else split_events(BytesIO(content), self.name)
        )

    def _read_zip(self, file: IO[bytes]) -> Iterator[Envelope]:
        """WordPress.com packs its export, in several files."""
        archive = open_archive(file, self.name)
        parts = [part for part in archive.namelist() if part.lower().endswith(".xml") and "/._" not in part]
        for part in sorted(parts):
            yield from xml_events(archive.open(part), f"{self.name}/{part}", self._post_types, self.notes)
        if not parts:
            yield from table_events(zipped_sheets(file, self.name), self.name, self.notes)
