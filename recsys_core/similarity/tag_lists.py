"""Lists by tags: the items with an item's two leading tags, then those with the first alone."""

import numpy as np

from recsys_core import kernels
from recsys_core.catalogue.features import Features
from recsys_core.kernels.shapes import Array
from recsys_core.similarity.arrays import Mask, Points, Rows, with_columns
from recsys_core.similarity.index import ContentIndex
from recsys_core.similarity.lists import Lists
from recsys_core.similarity.plain import BOTH_TAGS, FIRST_TAG
from recsys_core.similarity.scan import Similarities
from recsys_core.tags.searches import Searches
from recsys_core.tags.weights import TagWeights

_BONUS = np.array([FIRST_TAG, BOTH_TAGS], np.int32)


def points_of(ranks: Points) -> Points:
    return ranks - np.where(ranks >= BOTH_TAGS, BOTH_TAGS, FIRST_TAG).astype(np.int32)


class TagLists:
    """An entry is ranked by its points plus a bonus for its tags, so `Lists` can keep the order."""

    def __init__(self, index: ContentIndex, searches: Searches) -> None:
        self._index = index
        self.weights = TagWeights(index.settings.search.weight, searches)
        self.lists = {name: Lists(index.settings.tags.top_k) for name in index.settings.contexts}
        self._leading = np.zeros((2, 0), np.int32)  # the numbers of the tags that each list was made for

    def leading(self, row: int) -> tuple[str, ...]:
        return self.weights.leading(self._index.traits[row].tags)

    def members_of_leading(self, item: Features) -> tuple[Array, Array]:
        in_use = tuple(tag for tag in item.tags if self.weights.members.count(tag))  # a draft may have others
        first, second, *_ = map(self.weights.members.of, (*self.weights.leading(in_use), "", ""))
        return first, second

    def note_leading(self, row: int) -> bool:
        """Return whether the row's leading tags have changed."""
        self._leading = with_columns(self._leading, self._index.size)
        old = self._leading[:, row].tolist()
        new = [*(self.weights.numbers[tag] for tag in self.leading(row)), -1, -1][:2]
        self._leading[:, row] = new
        return bool(old != new)

    def follow_weights(self) -> None:
        """Queue the lists for which other tags lead by now."""
        self._leading = with_columns(self._leading, self._index.size)
        for row in self.weights.take_unsettled(self._leading):
            before = set(self._leading[:, row].tolist())
            if self.note_leading(row):
                swapped = before == set(self._leading[:, row].tolist())
                for lists in self.lists.values():
                    ranks = lists.get(row)[1]
                    # Between items that have both tags, it does not matter which is first.
                    if not (swapped and len(ranks) and ranks[-1] >= BOTH_TAGS and not lists.complete(row)):
                        lists.outdate(row)

    def best(
        self, source: Features, similarities: Similarities, eligible: Mask, count: int
    ) -> tuple[Rows, Points]:
        """Rows and their ranks."""
        first, second = self.members_of_leading(source)
        return similarities.best_by_tags(eligible, count, first, second, _BONUS)

    def bonuses(self, row: int) -> Points:
        """The item's bonus in each row's list, or 0 where it lacks the first tag."""
        tags, bonuses = self._index.traits[row].tags, np.zeros(self._index.size, np.int32)
        numbers = [self.weights.numbers[tag] for tag in tags]
        by_second = np.full(len(self.weights.numbers) + 1, FIRST_TAG, np.int32)
        by_second[1:][numbers] = BOTH_TAGS
        for tag, number in zip(tags, numbers, strict=True):
            kernels.tags.open_lists(self.weights.members.of(tag), number, self._leading, by_second, bonuses)
        return bonuses

    def offer(
        self, row: int, context: str, similarities: Similarities, owners: Mask, bonuses: Points
    ) -> None:
        index, lists = self._index, self.lists[context]
        listed, bars = lists.open_to_offers(index.size)
        owners = owners & listed & (bonuses > 0)
        rows, points = similarities.reaching(owners, bars - bonuses, float(index.boosts[context][row]))
        lists.offer(row, rows, points + bonuses[rows], index)
