"""Finding the article in a page. Where the markup does not say, trafilatura does."""

from collections import Counter
from itertools import chain, takewhile
from typing import NamedTuple
from warnings import catch_warnings

from lxml import etree

from schemas.links import page_links
from streams.importers.built.blocks import HEADINGS, Block, blocks_in, leads_away
from streams.importers.built.boilerplate import in_an_article, strip_boilerplate
from streams.importers.built.declared import past_time_in
from streams.importers.built.files import Element, drop, has, words_of

_MAIN_BY_ROLE = etree.XPath("//*/@role[. = 'main']/..")
_MARKED = etree.XPath("//*/@data-seealso-article/..")
_BODY = etree.XPath(".//*/@itemprop[. = 'articleBody']/..")
_CONTAINERS = {"article", "section", "div", "main", "td", "body"}
_MOST_OF_THE_TEXT, _MATCHED_CHARS = 0.9, 40
_MOST_OF_THE_PROSE = 0.8
_WORDS_BESIDE_A_DATE = 8


class Reading(NamedTuple):
    heading: str | None
    date: str | None
    text: str
    paragraphs: list[str]
    links: tuple[str, ...]
    tags: list[str]


class Article:
    """It takes the document apart. `titles` are those that the page declares."""

    def __init__(self, document: Element, titles: list[str]) -> None:
        marked = _MARKED(document)
        mains = [one for one in document.iter("main") if one.get("hidden") is None] or _MAIN_BY_ROLE(document)
        self._main = main = next(chain(mains, document.iter("body")), document)
        if marked and main not in marked[0].iterancestors():
            self._main = main = marked[0]
        self.has_main = bool(mains or marked)
        self._titles = titles
        tags = (anchor for anchor in main.iter("a") if "tag" in anchor.get("rel", "").split())
        self._tags = [(words_of(tag).lstrip("#"), [*tag.iterancestors("article")]) for tag in tags]
        kept = {*marked[:1], *marked[0].iterancestors()} if marked else set()
        strip_boilerplate(main, kept, lambda header: self.has_main or self._holds_the_title(header, "h1"))
        articles = [one for one in main.iter("article") if not in_an_article(one)]
        stories = [one for one in articles if self._holds_the_title(one, *HEADINGS)]
        teasers = {one for one in {*articles} - {*stories} if has(one, "a") and has(one, *HEADINGS)}
        self._teasers = teasers if stories or len(teasers) > 1 else set()
        self._found = blocks_in(main, self._teasers)
        self.blocks: list[Block] = [block for block, _ in self._found]
        self._part = next(iter(marked), None)
        if self._part is None:
            others = [one for one in articles if one not in self._teasers]
            self._part = _longest(_BODY(main) or stories or self._nearly_all(others))

    def read(self) -> Reading:
        drop(self._teasers, self._main)
        part = self._part if self._part is not None else self._extracted()
        headings = [one for one in part.iter("h1") if not _is_linked(one) or self._is_the_title(one)]
        headings += filter(self._is_the_title, self._main.iter("h1"))
        heading = words_of(headings[0]) if headings else None
        whole = part if part.tag == "article" else next(part.iterancestors("article"), part)
        time = next(filter(_is_a_byline, whole.iter("time")), None)
        date, unread = (None, "") if time is None else (past_time_in(time.get("datetime")), words_of(time))
        inside = {*part.iter()}
        found = (block for block, holder in self._found if holder in inside and not block.in_teaser)
        blocks = [block for block in found if block.text not in (heading, unread)]
        return Reading(
            heading,
            date,
            " ".join(block.text for block in blocks),
            [block.text for block in blocks if block.is_prose],
            page_links(anchor.get("href", "") for anchor in part.iter("a")),
            [tag for tag, articles in self._tags if whole in articles],
        )

    def _is_the_title(self, heading: Element) -> bool:
        if not (text := words_of(heading)):
            return False
        is_declared = any(title.startswith(text) for title in self._titles)
        return is_declared or (heading.tag == "h1" and not _is_linked(heading) and self.has_main)

    def _holds_the_title(self, part: Element, *tags: str) -> bool:
        return any(map(self._is_the_title, part.iter(*tags)))

    def _nearly_all(self, parts: list[Element]) -> list[Element]:
        """Not a comment or a card beside the text."""
        prose = sum(len(block.text) for block in self.blocks if block.is_prose)
        return [part for part in parts if len(words_of(part)) >= _MOST_OF_THE_PROSE * prose]

    def _extracted(self) -> Element:
        """The innermost container of what trafilatura keeps, since it drops an article's lists of links."""
        if not has(self._main, *_CONTAINERS):
            return self._main
        with catch_warnings(action="ignore"):  # about downloads, which are not made
            import trafilatura  # it takes half a second, and many sites do not need it

        page = f"<html>{etree.tostring(self._main, method='html', encoding=str, with_tail=False)}</html>"
        kept = "".join((trafilatura.extract(page, fast=True, include_comments=False) or "").split())
        held = Counter[Element]()
        for block, holder in self._found:
            if (
                not block.is_link
                and not block.in_teaser
                and "".join(block.text.split())[:_MATCHED_CHARS] in kept
            ):
                inside = takewhile(lambda one: one is not self._main, chain([holder], holder.iterancestors()))
                held.update(dict.fromkeys([*inside, self._main], len(block.text)))
        least = _MOST_OF_THE_TEXT * held[self._main]
        containers = (one for one, length in held.items() if length >= least and one.tag in _CONTAINERS)
        return max(containers, key=lambda one: sum(1 for _ in one.iterancestors()), default=self._main)


def _longest(parts: list[Element]) -> Element | None:
    return max(parts, key=lambda part: len(words_of(part)), default=None)


def _is_linked(heading: Element) -> bool:
    return any(map(leads_away, chain(heading.iter("a"), heading.iterancestors("a"))))


def _is_a_byline(time: Element) -> bool:
    """Not a date within a sentence of the text, nor that of the last change."""
    names = " ".join(time.get(name, "") for name in ("class", "itemprop")).lower()
    is_whole_day = len(time.get("datetime", "")) >= len("2025-03-14") and time.get("datetime")[:4].isdigit()
    if not is_whole_day or "modified" in names or "updated" in names:
        return False
    return len(f"{time.getparent().text or ''} {time.tail or ''}".split()) < _WORDS_BESIDE_A_DATE
