"""The authors, `extra` and group of a Strapi entry. `...` stands for what Strapi did not send."""

from collections.abc import Mapping
from typing import Any

from streams.importers.authors import display_names

_REFERENCE = {"id", "documentId", "count"}


def named(entry: Mapping[str, Any], *names: str) -> list[Any]:
    """The values of those that it has, in any letter case."""
    return [value for name in names for key, value in entry.items() if key.lower() == name]


def authors_of(entry: Mapping[str, Any]) -> object:
    """Never `createdBy`, which is a member of staff whom the site does not name."""
    given = named(entry, "authors", "author")
    people = [person for value in given for person in (value if isinstance(value, list) else [value])]
    return ... if not given or any(map(_is_reference, people)) else display_names(people)


def extra_of(entry: Mapping[str, Any]) -> object:
    return next(iter(named(entry, "extra")), ...)


def group_of(entry: Mapping[str, Any], model: str) -> object:
    """Strapi 5's translations share a document. In Strapi 4 they list each other; the oldest names all."""
    if not entry.get("locale"):
        return None
    if "documentId" in entry:
        return entry["documentId"]
    others = [] if entry.get("localizations") == {"count": 0} else entry.get("localizations")
    if not isinstance(others, list):
        return ...
    ids = [other.get("id") for other in [entry, *others] if isinstance(other, dict)]
    return f"{model}:{min((id for id in ids if isinstance(id, int)), default=entry['id'])}"


def _is_reference(value: object) -> bool:
    """A relation that is not populated."""
    if isinstance(value, dict):
        return value.keys() <= _REFERENCE and value != {"count": 0}
    return type(value) is int
