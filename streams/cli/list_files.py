"""The files that commands for lists read: a draft, and a newsletter's readers."""

from pathlib import Path

from pydantic import ValidationError
from pydantic_core import from_json

from schemas import limits
from schemas.errors import UsageError, describe, excerpt
from schemas.parsing import with_usual_names
from schemas.queries import Draft

_MOST_READER_BYTES = 60 * limits.MIB  # they may have to fit into one request


def read_draft(path: Path) -> Draft:
    """A JSON object of item fields, or else the text itself."""
    # Imported here because the other commands should start quickly.
    from streams.importers.static.folder import MarkdownFolder
    from streams.importers.static.generator import MARKDOWN_SUFFIXES

    text, suffix = _text_of(path, limits.DRAFT_BYTES), path.suffix.lower()
    fields: object = {"html" if suffix in (".html", ".htm") else "text": text}
    try:
        if suffix in MARKDOWN_SUFFIXES:
            fields = MarkdownFolder(path).draft_fields()
        if suffix in (".json", ".jsonl") or text.lstrip().startswith('{"'):
            fields = from_json(text)
        if isinstance(fields, dict):
            fields = with_usual_names(
                {"event": "publish"} | (fields["item"] if fields.keys() == {"item"} else fields)
            )
        return Draft.model_validate({"item": fields})
    except ValidationError as error:
        raise UsageError(f"{path}: {describe(error.errors())}") from None
    except (ValueError, TypeError) as error:
        cause = error if suffix in MARKDOWN_SUFFIXES else f"not a JSON object of item fields: {error}"
        raise UsageError(f"{path}: {cause}") from None


def read_readers(path: Path) -> list[str]:
    """One id on each line."""
    readers = []
    for number, line in enumerate(_text_of(path, _MOST_READER_BYTES).split("\n"), 1):
        if any(mark in line.strip() for mark in '\t;,"'):
            raise UsageError(
                f"{path}:{number}: {excerpt(line)} looks like a table; give one reader's id on each line"
            )
        readers += [line.strip()] if line.strip() else []
    if not 0 < len(readers) <= limits.EXPORTED_READERS:
        raise UsageError(
            f"{path}: has {len(readers):,} readers, and must have 1 to {limits.EXPORTED_READERS:,}"
        )
    return list(dict.fromkeys(readers))


def _text_of(path: Path, most: int) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(most + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UsageError(f"{path}: not UTF-8; save it as UTF-8")
    if len(text.encode()) > most:
        raise UsageError(f"{path}: larger than the limit of {most // limits.MIB} MiB")
    return text
