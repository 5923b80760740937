"""The HTML files of a built site."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from lxml import etree

from schemas import limits
from schemas.errors import UsageError

Element: TypeAlias = etree._Element

_SUFFIXES = (".html", ".htm")
_PARSER = etree.HTMLParser(
    encoding="utf-8", collect_ids=False, remove_comments=True, remove_pis=True, huge_tree=True
)


def folders_in(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """With the names of their files. A link to a folder is not followed."""

    def fail(error: OSError) -> None:
        raise UsageError(f"{error.filename}: {error.strerror}")

    for folder, subfolders, names in os.walk(root, onerror=fail):
        subfolders[:] = sorted(name for name in subfolders if name != "node_modules" and name[0] != ".")
        yield Path(folder), sorted(name for name in names if name[0] != ".")


def is_page(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def pages_in(root: Path) -> list[Path]:
    """A link to a file is passed over, since it may lead out of the folder."""
    files = (folder / name for folder, names in folders_in(root) for name in names if is_page(name))
    return [file for file in files if not file.is_symlink() and file.is_file()]


def read_page(file: Path) -> bytes:
    """Raises OSError or ValueError."""
    with file.open("rb") as opened:
        content = opened.read(limits.PAGE_BYTES + 1)
    if len(content) > limits.PAGE_BYTES:
        raise ValueError(f"larger than the limit of {limits.PAGE_BYTES // limits.MIB} MiB")
    try:
        content.decode()
    except UnicodeDecodeError:
        raise ValueError("not UTF-8; build the site as UTF-8") from None
    return content


def parsed(content: bytes) -> Element:
    document = etree.fromstring(content, _PARSER) if content.strip() else None
    return _PARSER.makeelement("html") if document is None else document


def words_of(element: Element) -> str:
    return " ".join(etree.tostring(element, method="text", encoding=str, with_tail=False).split())


def has(element: Element, *tags: str) -> bool:
    return next(element.iterdescendants(*tags), None) is not None


def drop(elements: Iterable[Element], within: Element) -> None:
    """The text that follows each stays."""
    for element in list(elements):
        element.tag = "dropped"
    etree.strip_elements(within, "dropped", with_tail=False)
