"""The names behind the keys in front matter, such as `author: alee`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from schemas.errors import UsageError
from streams.importers.authors import display_names
from streams.importers.static.front_matter import Fields, lower_keys, read_config, read_page, text_in

_DATA_SUFFIXES = (".yml", ".yaml", ".toml", ".json")


def known_authors(settings: object, data: Path, pages: Path) -> dict[str, list[str]]:
    """By their keys in lower case. `data` is a folder with a file for each, or the stem of one file."""
    people = dict(_pages(pages))
    for suffix in _DATA_SUFFIXES:
        people |= _table(data.with_suffix(suffix))
        people |= {file.stem.lower(): _table(file) for file in sorted(data.glob(f"*{suffix}"))}
    people |= lower_keys(settings)
    return {key: names for key, person in people.items() if (names := display_names(person))}


def _pages(folder: Path) -> Iterator[tuple[str, object]]:
    for file in sorted([*folder.glob("*.md"), *folder.glob("*/*index.md")]):
        with suppress(ValueError, OSError):
            fields = read_page(file)[0] or {}
            key = text_in(fields, "short_name") or (file.stem if file.parent == folder else file.parent.name)
            yield key.lower(), display_names(fields) or text_in(fields, "title")


def _table(file: Path) -> Fields:
    """A theme may keep anything under this name, and that must not stop an import."""
    try:
        return read_config(file)
    except (UsageError, OSError):
        return {}
