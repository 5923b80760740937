"""Which of an article's links are kept."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from schemas import limits

_OTHER_SCHEME = re.compile(r"(?!https?:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_FRAGMENT = re.compile(r"#(?!!?/).*", re.DOTALL)  # but `#/page` is a route


def page_links(urls: Iterable[str]) -> tuple[str, ...]:
    """The first distinct ones that may lead to another page. They are not resolved, as `url` may change."""
    kept: dict[str, None] = {}
    for url in urls:
        link = _FRAGMENT.sub("", url).strip()
        if 0 < len(link) <= limits.LINK_CHARS and not _OTHER_SCHEME.match(link):
            kept[link] = None
            if len(kept) == limits.LINKS:
                break
    return tuple(kept)


def _links(value: object) -> tuple[str, ...] | None:
    if value is False or value == "":
        return None
    urls: list[Any] = [url for url in (value if isinstance(value, list) else [value]) if url is not None]
    if not all(isinstance(url, str) and not url.strip().isdigit() for url in urls):  # a table may count them
        raise ValueError("must be a list of urls")
    return page_links(urls)


Links = Annotated[
    tuple[str, ...] | None,
    PlainValidator(_links),
    PlainSerializer(lambda links: links),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}),
]
