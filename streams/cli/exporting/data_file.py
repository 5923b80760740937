"""The lists as one JSON object, for a static site's generator."""

import json
import re
from contextlib import suppress
from pathlib import Path

from schemas.errors import UnknownItemError, UsageError
from schemas.queries import SimilarQuery
from schemas.results import Entry
from streams.cli.exporting.replacing import replace_file
from streams.service.operations import Service

# Jekyll reads JSON with its YAML parser, which takes these only as escapes, and emoji only as they are.
_NOT_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_SCHEME = re.compile(r"[^/?#]*:")


def write_data_file(service: Service, query: SimilarQuery, path: Path) -> int:
    """The old file stays until the new one is whole. Return how many pages it has."""
    lines = []
    for id in [stored.id for stored in service.export(query.context)]:
        with suppress(UnknownItemError):  # it went meanwhile
            entries = service.similar(query.model_copy(update={"id": id})).items
            lines.append(json.dumps({id: [*map(_link, entries)]}, ensure_ascii=False)[1:-1])
    text = _NOT_IN_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", "{\n" + ",\n".join(lines) + "\n}\n")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, text.encode())
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    return len(lines)


def _link(entry: Entry) -> dict[str, object]:
    """A template may put the url in a page as it is, so one that would run a script is dropped."""
    safe = not _SCHEME.match(entry.url or "") or (entry.url or "").lower().startswith(("http://", "https://"))
    return entry.model_dump() | ({} if safe else {"url": None})
