"""A page's summary, authors and `extra`, from its front matter."""

import json
from collections.abc import Mapping
from datetime import date, time
from typing import Any

from schemas import limits
from streams.importers import summaries
from streams.importers.authors import display_names
from streams.importers.static.front_matter import Fields, listed, text_in
from streams.importers.values import names_in


def shown_fields(fields: Fields, known_authors: Mapping[str, list[str]]) -> dict[str, Any]:
    texts = (text_in(fields, name) for name in ("summary", "description", "excerpt"))
    # To some themes, these are switches.
    summary = next((text for text in texts if text.lower() not in ("", "true", "false")), "")
    return {
        "summary": summaries.from_markdown(summary),
        "authors": _authors(fields, known_authors),
        "extra": _as_json(fields["extra"]) if fields.get("extra") else None,
    }


def _authors(fields: Fields, known: Mapping[str, list[str]]) -> list[str]:
    several = fields.get("authors")
    given = listed((names_in(several) if several and isinstance(several, str) else several) or None)
    names: list[object] = []
    for author in given or listed(fields.get("author")):
        names += known.get(author.strip().lower(), [author]) if isinstance(author, str) else [author]
    return display_names(names)


def _as_json(extra: object) -> object:
    """What cannot be one becomes a text, which the event ignores and counts."""
    encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_written)
    encoded = b""
    try:
        for piece in encoder.iterencode(extra):  # in pieces, since YAML's aliases can multiply it
            if len(encoded := encoded + piece.encode()) > limits.EXTRA_BYTES:
                return "too large"
        return json.loads(encoded)
    except (ValueError, TypeError, RecursionError):
        return "not JSON"


def _written(value: object) -> str:
    if not isinstance(value, date | time):
        raise TypeError
    return value.isoformat()
