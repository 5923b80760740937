"""Lists by tags: the items with an item's two leading tags, then those with the first alone."""

import numpy as np

from recsys_core.similarity.arrays import Mask, Points, Rows, with_room
from recsys_core.similarity.index import ContentIndex
from recsys_core.similarity.lists import Lists
from recsys_core.similarity.plain import BOTH_TAGS, FIRST_TAG
from recsys_core.similarity.scan import Similarities
from recsys_core.tags.searches import Searches
from recsys_core.tags.weights import TagWeights
from recsys_core.text.terms import hashed, hashes_of


def points_of(ranks: Points) -> Points:
    return ranks - np.where(ranks >= BOTH_TAGS, BOTH_TAGS, FIRST_TAG).astype(np.int32)


class TagLists:
    """An entry is ranked by its points plus a bonus for its tags, so `Lists` can keep the order."""

    def __init__(self, index: ContentIndex, searches: Searches) -> None:
        self._index = index
        self.weights = TagWeights(index.settings.search.weight, searches)
        self.lists = {name: Lists(index.settings.tags.top_k) for name in index.settings.contexts}
        self._leading = np.zeros((0, 2), np.uint64)  # the hashes of the tags that each list was made for

    def leading(self, row: int) -> tuple[str, ...]:
        return self.weights.leading(self._index.traits[row].tags)

    def note_leading(self, row: int) -> bool:
        """Return whether the row's leading tags have changed."""
        self._leading = with_room(self._leading, self._index.size)
        old, new = self._leading[row].tolist(), [*map(hashed, self.leading(row)), 0, 0][:2]
        self._leading[row] = new
        return bool(old != new)

    def follow_weights(self) -> None:
        """Queue the lists for which other tags lead by now."""
        for row in self.weights.take_unsettled():
            before = set(self._leading[row].tolist()) if row < len(self._leading) else set()
            if self.note_leading(row):
                swapped = before == set(self._leading[row].tolist())
                for lists in self.lists.values():
                    ranks = lists.get(row)[1]
                    # Between items that have both tags, it does not matter which is first.
                    if not (swapped and len(ranks) and ranks[-1] >= BOTH_TAGS and not lists.complete(row)):
                        lists.outdate(row)

    def best(self, row: int, similarities: Similarities, eligible: Mask, count: int) -> tuple[Rows, Points]:
        """Rows and their ranks."""
        first, both = np.zeros((2, len(eligible)), bool)
        for having, tag in zip((first, both), self.leading(row), strict=False):
            having[np.fromiter(self.weights.members[tag], np.intp)] = True
        rows, ranks = np.zeros(0, np.intp), np.zeros(0, np.int32)
        for group, bonus in ((first & both, BOTH_TAGS), (first & ~both, FIRST_TAG)):
            if len(rows) < count:
                more, points = similarities.best(group & eligible, count - len(rows), least=0)
                rows, ranks = np.append(rows, more), np.append(ranks, points + bonus)
        return rows, ranks

    def offer(self, row: int, context: str, similarities: Similarities, owners: Mask) -> None:
        index, lists = self._index, self.lists[context]
        if not (tags := index.traits[row].tags):
            return
        self._leading = with_room(self._leading, index.size)
        first, second = np.isin(self._leading[: index.size], hashes_of(tags)).T
        listed, bars = lists.open_to_offers(index.size)
        bonus = np.where(second, BOTH_TAGS, FIRST_TAG).astype(np.int32)
        rows, points = similarities.reaching(
            owners & listed & first, bars - bonus, float(index.boosts[context][row])
        )
        lists.offer(row, rows, points + bonus[rows], index.ids)
