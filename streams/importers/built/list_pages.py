"""Telling the pages that only list others: front pages, tags, archives."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from streams.importers.built.blocks import Block

_BESIDE_AN_ENTRY = 100  # bytes of dates and bylines
_EXCERPT_CHARS, _BESIDE_A_LINK = 40, 30
_OPENING_CHARS = 3_000
_LEAST_REPEATED, _MANY_ENTRIES = 8, 10


@dataclass(eq=False)
class Outline:
    """What a page shows in its main part. Without `has_main`, that includes what every page has around it."""

    blocks: list[Block]
    summary: str
    has_main: bool
    is_dated: bool
    in_a_list_folder: bool  # such as /tags/
    looks_outward: bool  # its links are to other sites
    title: str = ""

    def entitle(self, title: str) -> None:
        self.title, self.blocks = title, [block for block in self.blocks if block.text != title]

    @cached_property
    def _opening(self) -> str:
        return " ".join([self.summary, *(block.text for block in self.blocks)])[:_OPENING_CHARS]

    @cached_property
    def _texts(self) -> set[str]:
        return {block.text for block in self.blocks}

    @cached_property
    def _prominence(self) -> dict[str, int]:
        return dict(
            sorted((name, _prominence_of(block)) for block in self.blocks if (name := _named_by(block)))
        )

    def has_excerpt(self, block: Block) -> bool:
        return block.text in self._texts or block.text[:_EXCERPT_CHARS].rstrip(".… ") in self._opening

    def lists(self, other: "Outline") -> bool:
        """A post and its tag's page name each other, and share a text. The post is named more prominently."""
        ours, theirs = self._prominence.get(other.title, 0), other._prominence.get(self.title, 0)
        return ours > theirs or (ours == theirs and not self.is_dated)


class ListPages:
    def __init__(self, pages: Sequence[Outline]) -> None:
        # Of a post and the page of a tag with the same name, the dated one counts.
        self._by_title = {
            page.title: page for page in sorted(pages, key=lambda page: page.is_dated) if page.title
        }
        counts = Counter(
            text for page in pages if not page.has_main for text in {b.text for b in page.blocks}
        )
        least = max(_LEAST_REPEATED, len(pages) / 2)
        self._repeated = {text for text, count in counts.items() if count > least}

    def __contains__(self, page: Outline) -> bool:
        listed = prose = short = entries = 0
        latest: Outline | None = None
        for block in page.blocks:
            named, length = self._by_title.get(_named_by(block)), len(block.text.encode())
            if is_entry := bool(named and named is not page and page.lists(named)):
                latest, entries = named, entries + 1
            if block.text in self._repeated:
                listed += is_entry  # enough for a page that has nothing else
            elif is_entry or block.is_link or block.in_teaser or (latest and latest.has_excerpt(block)):
                listed += length
            elif block.is_prose:
                prose += length
            else:
                short += length
        if page.in_a_list_folder and listed and not (prose and (page.is_dated or not entries)):
            return True
        if (page.is_dated and (prose or entries < _MANY_ENTRIES)) or (page.looks_outward and not entries):
            return False
        return listed > 2 * (prose + max(0, short - _BESIDE_AN_ENTRY * entries))


def _named_by(block: Block) -> str:
    """The title for which it may be an entry. A link in the midst of a sentence makes none."""
    link = block.first_link
    if link and (block.text.startswith(link) or len(block.text) - len(link) < _BESIDE_A_LINK):
        return link
    return block.text if block.is_heading or block.is_link else ""


def _prominence_of(block: Block) -> int:
    return 2 * bool(block.first_link or block.is_link or block.in_teaser) + block.is_heading
