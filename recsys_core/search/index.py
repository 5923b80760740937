"""Every term of every visible item, as inverted postings of two bytes each.

They lie in segments of up to 4,096 items. New items make a small one, and those of a like size are merged,
so no change rewrites more than one segment's worth.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from recsys_core import kernels
from recsys_core.kernels.shapes import Array, Probes, Segment
from recsys_core.search.segments import MOST_ITEMS, items_in, merged, segment_of, without_removed
from recsys_core.search.terms import ItemTerms
from recsys_core.similarity.arrays import with_room

_MOST_WAITING = 64  # items; a search enters and merges no more than this
_SEEN_BITS = 25


class SearchIndex:
    """In `languages`, its callers give each row's code, and -1 for a row that is to be left out."""

    def __init__(self) -> None:
        self.lengths = np.zeros((0, 2), np.int32)  # by row: of all its text, and of its title
        self._segments: list[Segment] = []
        self._waiting: dict[int, bytes] = {}
        self._puts, self._has_removed = 0, False
        # A Bloom filter. Most misspellings are in no item, and need not be looked for in each segment.
        self._seen = np.zeros(2**_SEEN_BITS // 8, np.uint8)

    def load(self, items: Iterable[tuple[int, ItemTerms]]) -> None:
        for row, terms in items:
            self._add(row, terms)
            if len(self._waiting) == MOST_ITEMS:
                self._settle()
        self._settle()

    def put(self, row: int, terms: ItemTerms) -> None:
        self.remove(row)
        self._add(row, terms)
        self._puts += 1
        if self._puts % _MOST_WAITING == 0:
            self._settle()

    def remove(self, row: int) -> None:
        if row < len(self.lengths) and self.lengths[row, 0]:
            self.lengths[row], self._has_removed = 0, True
            self._waiting.pop(row, None)
            for segment in self._segments:
                segment.rows[segment.rows == row] = -1

    def forget_removed(self) -> None:
        """Drop the terms of items that have changed or gone, which otherwise wait for a merge."""
        if self._has_removed:
            seen = np.zeros(2**_SEEN_BITS, bool)
            for place, segment in enumerate(self._segments):  # one at a time, to take little memory
                self._segments[place] = segment = without_removed(segment)
                seen[_numbers(segment.keys)] = True
            self._seen, self._has_removed = np.packbits(seen, bitorder="little"), False

    def counts(self, probes: Probes, languages: Array, enough: int) -> Array:
        """How many rows have each term, up to `enough`."""
        self._settle(_MOST_WAITING)
        byte, bit = _bits(probes.keys)
        seen = np.flatnonzero(self._seen[byte] & bit)
        likely, theirs = Probes(*(column[seen] for column in probes)), np.zeros(len(seen), np.int32)
        for segment in self._segments:
            kernels.search.count(segment, likely, languages, enough, theirs)
        counts = np.zeros(len(probes.keys), np.int32)
        counts[seen] = theirs
        return counts

    def hits(self, probes: Probes, languages: Array, words: int) -> Array:
        """A line for each word and a column for each row, which is 0 where none of its terms occurs."""
        self._settle(_MOST_WAITING)
        hits = np.zeros((words, len(languages)), np.uint8)
        for segment in self._segments:
            kernels.search.mark(segment, probes, languages, hits)
        return hits

    def _add(self, row: int, terms: ItemTerms) -> None:
        self.lengths = with_room(self.lengths, row + 1)
        if terms.length:
            self.lengths[row] = terms.length, terms.title_length
            self._waiting[row] = terms.packed

    def _settle(self, most: int = MOST_ITEMS) -> None:
        """Enter the items that wait, and merge segments into ones of up to `most` items."""
        if not self._waiting:
            return
        self._segments.append(segment := segment_of(self._waiting))
        self._waiting = {}
        np.bitwise_or.at(self._seen, *_bits(segment.keys))
        while self._merge_two(most):
            pass

    def _merge_two(self, most: int) -> bool:
        segments = self._segments = sorted(filter(items_in, self._segments), key=items_in)
        for place, (smaller, larger) in enumerate(pairwise(map(items_in, segments))):
            if larger < 2 * smaller and smaller + larger <= most:
                segments[place : place + 2] = [merged(segments[place : place + 2])]
                return True
        return False


def _numbers(keys: Array) -> Array:
    return (keys >> np.uint64(64 - _SEEN_BITS)).astype(np.intp)


def _bits(keys: Array) -> tuple[Array, Array]:
    numbers = _numbers(keys)
    return numbers >> 3, (1 << (numbers & 7)).astype(np.uint8)
