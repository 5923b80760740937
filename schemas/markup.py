"""The text and the links that a reader of some HTML would see."""

from collections.abc import Mapping
from html import escape
from typing import Annotated, NamedTuple

from lxml import etree
from pydantic import GetPydanticSchema
from pydantic_core import core_schema

from schemas import limits
from schemas.links import page_links

UNSEEN = frozenset({"script", "style", "template", "noscript", "iframe", "title", "svg", "rt", "rp"})
# Any other tag separates words.
INLINE = frozenset(
    {"a", "abbr", "b", "bdi", "bdo", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins", "kbd"}
    | {"mark", "q", "rp", "rt", "ruby", "s", "samp", "small", "span", "strong", "sub", "time", "u", "wbr"}
)
_PIECE = 16_384


class Body(NamedTuple):
    text: str | None = None
    links: tuple[str, ...] = ()

    def markup(self) -> str:
        """HTML that is read as this body again."""
        return escape(self.text or "", quote=False) + "".join(
            f'<a href="{escape(link)}"></a>' for link in self.links
        )


class _BodyCollector:
    def __init__(self) -> None:
        self._links: list[str] = []
        self._pieces: list[str] = []
        self._depth = self._unseen = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.MARKUP_DEPTH:  # parsing time grows with depth times length
            raise ValueError(f"has tags nested more than {limits.MARKUP_DEPTH:,} deep")
        if tag == "a" and not self._unseen and (link := attributes.get("href")):
            self._links.append(link)
        self._cross(tag, 1)

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._cross(tag, -1)

    def _cross(self, tag: str, direction: int) -> None:
        if tag in UNSEEN:
            self._unseen += direction
        if tag not in INLINE:
            self._pieces.append(" ")

    def data(self, text: str) -> None:
        if not self._unseen:
            self._pieces.append(text)

    def close(self) -> Body:
        return Body(" ".join("".join(self._pieces).split()) or None, page_links(self._links))


def body_of(html: str) -> Body:
    if not html.strip():
        return Body()
    parser = etree.HTMLParser(target=_BodyCollector(), huge_tree=True)
    for start in range(0, len(html), _PIECE):  # in pieces, so that a refusal comes at once
        parser.feed(html[start : start + _PIECE])
    body: Body = parser.close()
    if (length := len(body.text or "")) > limits.TEXT_CHARS:
        raise ValueError(f"has {length:,} characters of text; the limit is {limits.TEXT_CHARS:,}")
    return body


def plain_text(html: str) -> str | None:
    return body_of(html).text


_PARSED = core_schema.no_info_after_validator_function(
    body_of,
    core_schema.str_schema(),
    serialization=core_schema.plain_serializer_function_ser_schema(Body.markup),
)
Markup = Annotated[Body, GetPydanticSchema(lambda _type, _handler: _PARSED)]
