"""The text that a reader of some HTML would see."""

import re
from typing import Annotated

from lxml import etree
from pydantic import AfterValidator, WithJsonSchema

from schemas import limits

_UNSEEN = frozenset({"script", "style", "template", "noscript", "iframe", "title", "svg", "rt", "rp"})
# Any other tag separates words.
_INLINE = frozenset(
    {"a", "abbr", "b", "bdi", "bdo", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins", "kbd"}
    | {"mark", "q", "rp", "rt", "ruby", "s", "samp", "small", "span", "strong", "sub", "time", "u", "wbr"}
)
_PIECE = 16_384


class _TextCollector:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._depth = self._unseen = 0

    def start(self, tag: str, _attributes: object) -> None:
        self._depth += 1
        if self._depth > limits.MARKUP_DEPTH:  # parsing time grows with depth times length
            raise ValueError(f"has tags nested more than {limits.MARKUP_DEPTH:,} deep")
        self._cross(tag, 1)

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._cross(tag, -1)

    def _cross(self, tag: str, direction: int) -> None:
        if tag in _UNSEEN:
            self._unseen += direction
        if tag not in _INLINE:
            self._pieces.append(" ")

    def data(self, text: str) -> None:
        if not self._unseen:
            self._pieces.append(text)

    def close(self) -> str:
        return re.sub(r"\s+", " ", "".join(self._pieces)).strip()


def plain_text(html: str) -> str | None:
    if not html.strip():
        return None
    parser = etree.HTMLParser(target=_TextCollector(), huge_tree=True)
    for start in range(0, len(html), _PIECE):  # in pieces, so that a refusal comes at once
        parser.feed(html[start : start + _PIECE])
    text: str = parser.close()
    if len(text) > limits.TEXT_CHARS:
        raise ValueError(f"has {len(text):,} characters of text; the limit is {limits.TEXT_CHARS:,}")
    return text or None


MarkupAsText = Annotated[str, AfterValidator(plain_text), WithJsonSchema({"type": "string"})]
