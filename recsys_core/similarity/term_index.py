"""The words and links of all rows."""

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from recsys_core.catalogue.features import Features
from recsys_core.catalogue.link_terms import IS_AT, LINKS_TO, MOST_CITED, Links, cited_level
from recsys_core.kernels.shapes import Array
from recsys_core.similarity.arrays import with_columns
from recsys_core.similarity.cores import meanwhile
from recsys_core.similarity.postings import Postings
from recsys_core.text.term_vectors import TermVector
from schemas.settings import Signal

_NONE = TermVector()


class TermSums(NamedTuple):
    """An item's products with all rows, in the order in which a `Probe` has them."""

    keywords: Array
    own_title: Array
    their_title: Array
    shared_links: Array
    direct_links: Array


class TermIndex:
    def __init__(self) -> None:
        self._all = self._keywords, self._titles, self._outgoing, self._ends = [Postings() for _ in range(4)]
        self.steps = np.zeros((4, 0), np.float32)
        self._with_links: set[int] = set()

    def make_room(self, size: int) -> None:
        self.steps = with_columns(self.steps, size)

    def add(self, row: int, item: Features) -> None:
        self._ends.add(row, item.links.ends)
        self.reweigh(row, item)
        if item.links.outgoing:
            self._with_links.add(row)

    def reweigh(self, row: int, item: Features) -> None:
        """The ends of its links stay as they are."""
        weighted = (
            (self._keywords, item.keywords),
            (self._titles, item.title),
            (self._outgoing, item.links.outgoing),
        )
        for postings, terms in weighted:
            postings.remove(row)
            postings.add(row, terms)
        self.steps[:, row] = steps_of(item)

    def remove(self, row: int) -> None:
        for postings in self._all:
            postings.remove(row)
        self._with_links.discard(row)

    def settle(self) -> None:
        for postings in self._all:
            postings.settle()

    def settle_if_large(self) -> None:
        for postings in self._all:
            postings.settle_if_large()

    def keyword_sums(self, items: Sequence[Features], signals: Collection[Signal]) -> list[Array]:
        """Several at once are faster, since each row's common words are fetched once for all."""
        return self._keywords.sums([item.keywords if "keywords" in signals else _NONE for item in items])

    def start_keyword_sums(self, item: Features, signals: Collection[Signal]) -> Callable[[], Array]:
        """On the second core. No row may change before the result is asked for."""
        self._keywords.settle()
        return meanwhile(lambda: self.keyword_sums([item], signals)[0], self.steps.shape[1])

    def sums(self, item: Features, signals: Collection[Signal], keywords: Callable[[], Array]) -> TermSums:
        by_title, by_links = "title" in signals, "links" in signals and self.has_links(item.links)
        others = (
            *self._keywords.sums([item.title if by_title else _NONE]),
            *self._titles.sums([item.body if by_title else _NONE]),
            *self._outgoing.sums([item.links.outgoing if by_links else _NONE]),
            *self._ends.sums([item.links.counterparts() if by_links else _NONE]),
        )
        return TermSums(keywords(), *others)

    def has_links(self, links: Links) -> bool:
        """Whether that item or any row links to anything."""
        return bool(self._with_links or links.outgoing)

    def all_that_counts(self, links: Links) -> Hashable:
        """In a scan. An item's own url does only if something links to it."""
        if not self.has_links(links):
            return None
        return links if self.cited(links, -1) else (links.outgoing, links.counterparts(LINKS_TO))

    def cited(self, links: Links, row: int) -> int:
        """`Features.cited` for the item that has or gets this row."""
        if not self._with_links:
            return 0
        return cited_level(len(self._ends.rows_with(links.counterparts(IS_AT), MOST_CITED + 1) - {row}))

    def linked_from_one(self, a: Links, b: Links) -> set[int]:
        """The rows that gain or lose a link when an item goes from the one to the other."""
        if not (a.outgoing or b.outgoing):
            return set()
        before, after = (set(links.counterparts(LINKS_TO).hashes.tolist()) for links in (a, b))
        return self._ends.rows_with(TermVector.present(before ^ after), self.steps.shape[1])


def steps_of(item: Features) -> tuple[float, float, float, float]:
    return item.keywords.step, item.title.step, item.links.outgoing.step, item.body.step
