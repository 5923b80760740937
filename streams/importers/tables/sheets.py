"""Rows of cells from a CSV file, a zip of CSV files, or a workbook."""

import csv
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from io import TextIOWrapper
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from schemas import limits
from schemas.errors import TooLargeError, UsageError

HEADER_LINES = 20  # a title or notes may stand above the header
_DELIMITERS = ",;\t|"

csv.field_size_limit(limits.EVENT_BYTES)


class Row(NamedTuple):
    number: int
    cells: list[str]

    def cell(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""


class Sheet(NamedTuple):
    """Its rows can be read once, while the file is open. Empty ones are left out."""

    name: str
    rows: Iterator[Row]
    folder: Path | zipfile.Path | None = None

    def beside(self, name: str, most: int) -> bytes | None:
        """The first bytes of a file in the same folder, if it is there."""
        if self.folder is None:
            return None
        try:
            with (self.folder / name).open("rb") as file:
                return file.read(most)
        except (FileNotFoundError, NotADirectoryError):
            return None


def csv_sheet(file: IO[bytes], name: str, folder: Path | zipfile.Path | None = None) -> Sheet:
    return Sheet(name, _filled(_csv_rows(file, name)), folder)


def zipped_sheets(file: IO[bytes], name: str) -> Iterator[Sheet]:
    archive = open_archive(file, name)
    root = zipfile.Path(archive)  # it lists the members once
    for member in archive.infolist():
        path = PurePosixPath(member.filename)
        if path.suffix.lower() == ".csv" and not path.name.startswith("."):  # macOS adds ._ files
            folder = member.filename.removesuffix(path.name)
            yield csv_sheet(archive.open(member), f"{name}/{path}", zipfile.Path(root.root, folder))


def workbook_sheets(file: IO[bytes], name: str) -> Iterator[Sheet]:
    from openpyxl import load_workbook  # slow to import

    open_archive(file, name)
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles
            workbook = load_workbook(file, read_only=True, data_only=True)
        for sheet in workbook.worksheets:
            sheet.reset_dimensions()  # some programs write wrong ones
            values = enumerate(sheet.iter_rows(values_only=True), 1)
            rows = list(_filled(Row(number, [*map(_cell_text, cells)]) for number, cells in values))
            yield Sheet(f"{name}/{sheet.title}", iter(rows))
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise UsageError(f"{name}: not an Excel workbook: {error}") from None


def check_width(cells: list[str], headers: int) -> None:
    if len(cells) > headers:
        raise ValueError(f"has {len(cells)} cells under {headers} headers; put a cell with a comma in quotes")


def open_archive(file: IO[bytes], name: str) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(file)
    if sum(member.file_size for member in archive.infolist()) > limits.TABLE_BYTES:
        raise TooLargeError(f"{name}: unpacked, it may have {limits.TABLE_BYTES // limits.MIB} MiB")
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise UsageError(f"{name}: it has a password; unpack it first")
    return archive


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    for number, cells in rows:
        stripped = [cell.strip() for cell in cells]
        while stripped and not stripped[-1]:
            stripped.pop()
        if stripped:
            yield Row(number, stripped)


def _csv_rows(file: IO[bytes], name: str) -> Iterator[Row]:
    text, number = TextIOWrapper(file, "utf-8-sig", newline=""), 1
    try:
        head = list(islice(text, HEADER_LINES))
        reader = csv.reader(chain(head, text), delimiter=_delimiter(head), skipinitialspace=True, strict=True)
        for cells in reader:
            yield Row(number, cells)
            number = reader.line_num + 1
    except UnicodeDecodeError:
        raise UsageError(f'{name}: not UTF-8; save it as "CSV UTF-8"') from None
    except csv.Error as error:
        raise UsageError(f"{name}:{number}: not CSV: {error}") from None


def _delimiter(head: list[str]) -> str:
    """The one that gives most lines the same number of cells, and then the most cells."""

    def fit(delimiter: str) -> tuple[int, int]:
        widths = Counter(len(cells) for cells in csv.reader(head, delimiter=delimiter, skipinitialspace=True))
        return max(((lines, width) for width, lines in widths.items() if width > 1), default=(0, 0))

    return max(_DELIMITERS, key=fit)
