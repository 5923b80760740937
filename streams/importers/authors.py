"""Authors as a byline names them. They are shown to the public, so an address or a number is left out."""

import re
from collections.abc import Mapping

from schemas import limits
from schemas.spelling import bare_name
from streams.importers.summaries import from_text

_ADDRESS = re.compile(r"[^\s<>()]+@[^\s<>()]+|https?://[^\s<>()]+")
_NO_NAME = re.compile(r"[\W\d_]*|true|false|null", re.IGNORECASE)


def display_names(authors: object) -> list[str]:
    """From one author or a list of them, each a text or an object with a name."""
    names = map(_display_name, authors if isinstance(authors, list) else [authors])
    return list(dict.fromkeys(filter(None, names)))


def _display_name(author: object) -> str | None:
    name = _name_in(author) if isinstance(author, Mapping) else author
    if not isinstance(name, str) or len(name) > limits.NAME_CHARS:
        return None
    name, addresses = _ADDRESS.subn("", from_text(name) or "")
    if addresses:  # as in `desk@example.org (News desk)` and `"News desk" <desk@example.org>`
        name = re.sub(r"<\s*>|\(\s*\)", "", name).strip(' ,"-')
        name = re.sub(r"^\((.*)\)$", r"\1", name)
    return None if _NO_NAME.fullmatch(name) else " ".join(name.split())


def _name_in(person: Mapping[object, object]) -> str:
    """Never its `username`, `email` or `slug`."""
    texts = {bare_name(str(key)): value for key, value in person.items() if isinstance(value, str)}
    whole = next(filter(None, map(texts.get, ("displayname", "fullname", "name"))), None)
    return whole or f"{texts.get('firstname', '')} {texts.get('lastname', '')}"
