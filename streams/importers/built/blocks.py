"""A part of a page as its paragraphs, headings and other blocks of text."""

from collections.abc import Collection
from typing import NamedTuple

from lxml import etree

from schemas.markup import INLINE
from streams.importers.built.files import Element, words_of

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_PROSE = 80  # in bytes, which suit all scripts; a shorter block may be a date or a byline


class Block(NamedTuple):
    text: str
    is_link: bool  # half of it or more, to another page
    first_link: str  # its text
    is_heading: bool
    in_teaser: bool

    @property
    def is_prose(self) -> bool:
        return not self.is_link and not self.in_teaser and len(self.text.encode()) >= _PROSE


def leads_away(anchor: Element) -> bool:
    return bool(anchor.get("href", "#")[:1] not in ("#", ""))


def blocks_in(part: Element, teasers: Collection[Element] = ()) -> list[tuple[Block, Element]]:
    """Each with the element that holds it."""
    found: list[tuple[Block, Element]] = []
    pieces: list[str] = []
    holders, first_link, linked, in_links, in_teasers = [part], "", 0, 0, 0
    for event, element in etree.iterwalk(part, ("start", "end")):
        step = 1 if event == "start" else -1
        if element.tag == "a" and leads_away(element):
            in_links += step
            first_link = first_link or (words_of(element) if step > 0 else "")
        if element.tag not in INLINE or element is part:
            if text := " ".join("".join(pieces).split()):
                holder = holders[-1]
                is_link, is_heading = 2 * linked >= len(text), holder.tag in HEADINGS
                block = Block(text, is_link, first_link, is_heading, in_teasers > 0)
                found.append((block, holder))
            pieces, first_link, linked = [], "", 0
            in_teasers += step * (element in teasers)
            holders.append(element) if step > 0 else holders.pop()
        if piece := element.text if step > 0 else element.tail:
            pieces.append(piece)
            linked += len(piece.strip()) if in_links else 0
    return found
