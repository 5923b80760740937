"""How much each tag is used and searched for, and so which two of an item's tags lead."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from recsys_core.tags.searches import Searches, SearchRow, contains
from recsys_core.text.words import whole_words
from schemas.spelling import fold

_FEW_ITEMS = 32  # to look at them all is quicker than to find the tag's rivals


class TagWeights:
    def __init__(self, search_weight: float, searches: Searches) -> None:
        self.searches, self._search_weight = searches, search_weight
        self.members: dict[str, set[int]] = {}  # the rows that have each tag
        self._clicks: dict[str, int] = {}
        self._by_first_word: defaultdict[str, set[str]] = defaultdict(set)
        # The use and weight of each tag as of the last `take_unsettled`, and the tags changed since.
        self._numbers: dict[str, int] = {}
        self._names: list[str] = []
        self._standing = np.zeros((2, 64))
        self._changed: set[str] = set()

    def add(self, row: int, tags: Iterable[str]) -> None:
        for tag in tags:
            if tag not in self.members:
                self._introduce(tag)
            self.members[tag].add(row)
            self._changed.add(tag)

    def remove(self, row: int, tags: Iterable[str]) -> None:
        for tag in tags:
            self.members[tag].remove(row)
            self._changed.add(tag)

    def put_search(self, row: SearchRow) -> None:
        if gain := self.searches.put(row):
            for tag in self.named_in(row.query):
                self._clicks[tag] += gain
                self._changed.add(tag)

    def named_in(self, text: str) -> set[str]:
        words = whole_words(fold(text))
        starting = (tag for word in set(words) for tag in self._by_first_word.get(word, ()))
        return {tag for tag in starting if contains(words, whole_words(tag))}

    def use(self, tag: str) -> int:
        return len(self.members[tag])

    def weight(self, tag: str) -> float:
        return round((1 - self._search_weight) * self.use(tag) + self._search_weight * self._clicks[tag], 6)

    def leading(self, tags: Sequence[str]) -> tuple[str, ...]:
        """The heaviest, then the most used of the others. Ties go to the earlier of these sorted tags."""
        if len(tags) < 2:
            return tuple(tags)
        first = max(tags, key=self.weight)
        return first, max((tag for tag in tags if tag != first), key=self.use)

    def take_unsettled(self) -> set[int]:
        """The rows whose leading tags may have changed: those with two tags that may have swapped places."""
        changed = sorted(self._changed)
        numbers = [self._numbers[tag] for tag in changed]
        before = self._standing[:, numbers]
        self.settle()
        after = self._standing[:, numbers]
        low, high = np.minimum(before, after), np.maximum(before, after)
        rows: set[int] = set()
        for place in np.flatnonzero((before != after).any(axis=0)).tolist():
            members = self.members[changed[place]]
            if len(members) <= _FEW_ITEMS:
                rows |= members
                continue
            least, most = low[:, [place]], high[:, [place]]
            standing = self._standing[:, : len(self._names)]
            rivals = np.logical_or(*((standing >= least) & (standing <= most)))
            rivals[numbers] = ((high >= least) & (low <= most)).any(axis=0)
            rivals[numbers[place]] = False
            for number in np.flatnonzero(rivals).tolist():
                rows |= members & self.members[self._names[number]]
        return rows

    def settle(self) -> None:
        while self._changed:
            tag = self._changed.pop()
            self._standing[:, self._numbers[tag]] = self.use(tag), self.weight(tag)

    def _introduce(self, tag: str) -> None:
        self.members[tag], self._numbers[tag] = set(), len(self._names)
        self._names.append(tag)
        self._clicks[tag] = sum(map(self.searches.clicks, self.searches.containing(tag)))
        for word in whole_words(tag)[:1]:
            self._by_first_word[word].add(tag)
        if len(self._names) > self._standing.shape[1]:
            self._standing = np.hstack([self._standing, np.zeros_like(self._standing)])
