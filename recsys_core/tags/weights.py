"""How much each tag is used and searched for, and so which two of an item's tags lead."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from recsys_core import kernels
from recsys_core.kernels.shapes import Array
from recsys_core.tags.members import Members
from recsys_core.tags.searches import Searches, SearchRow, contains
from recsys_core.text.scripts import whole_words
from schemas.spelling import fold


class TagWeights:
    def __init__(self, search_weight: float, searches: Searches) -> None:
        self.searches, self._search_weight = searches, search_weight
        self.members = Members()
        self._clicks: dict[str, int] = {}
        self._by_first_word: defaultdict[str, set[str]] = defaultdict(set)
        # The use and weight of each tag as of the last `take_unsettled`, and the tags changed since.
        self.numbers: dict[str | int, int] = {}
        self._standing = np.zeros((2, 64))
        self._changed: set[str] = set()

    def add(self, row: int, tags: Sequence[str]) -> None:
        for tag in tags:
            if tag not in self.numbers:
                self._introduce(tag)
        self.members.add(row, tags)
        self._changed.update(tags)

    def remove(self, row: int, tags: Sequence[str]) -> None:
        self.members.remove(row, tags)
        self._changed.update(tags)

    def forget_removed(self) -> None:
        """A tag that no row has any more loses its name. Its number stays taken."""
        for tag in [tag for tag in self._clicks if not self.use(tag) and tag not in self._changed]:
            number = self.numbers.pop(tag)
            self.numbers[number] = number
            del self._clicks[tag]
            for word in whole_words(tag)[:1]:
                self._by_first_word[word].remove(tag)
                if not self._by_first_word[word]:
                    del self._by_first_word[word]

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
        return self.members.count(tag)

    def weight(self, tag: str) -> float:
        return round((1 - self._search_weight) * self.use(tag) + self._search_weight * self._clicks[tag], 6)

    def leading(self, tags: Sequence[str]) -> tuple[str, ...]:
        """The heaviest, then the most used of the others. Ties go to the earlier of these sorted tags."""
        if len(tags) < 2:
            return tuple(tags)
        first = max(tags, key=self.weight)
        return first, max((tag for tag in tags if tag != first), key=self.use)

    def take_unsettled(self, leading: Array) -> set[int]:
        """The rows whose leading tags may no longer be these."""
        before = {tag: self._standing[:, self.numbers[tag]].copy() for tag in self._changed}
        self.settle()
        rows: set[int] = set()
        fell = any(self.weight(tag) < old[1] or self.use(tag) < old[0] for tag, old in before.items())
        for tag, old in before.items():
            number = self.numbers[tag]
            if old.tolist() != self._standing[:, number].tolist():
                found = kernels.tags.unsettled(
                    self.members.of(tag), number, leading, self._standing, old, not fell
                )
                rows.update(found.tolist())
        return rows

    def settle(self) -> None:
        changed, self._changed = self._changed, set()  # an emptied set would stay as slow to walk as it was
        for tag in changed:
            self._standing[:, self.numbers[tag]] = self.use(tag), self.weight(tag)

    def _introduce(self, tag: str) -> None:
        self.numbers[tag] = len(self.numbers)
        self._clicks[tag] = sum(map(self.searches.clicks, self.searches.containing(tag)))
        for word in whole_words(tag)[:1]:
            self._by_first_word[word].add(tag)
        if len(self.numbers) > self._standing.shape[1]:
            self._standing = np.hstack([self._standing, np.zeros_like(self._standing)])
