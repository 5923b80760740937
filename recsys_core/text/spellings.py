"""From an item's terms back to its words."""

from bisect import bisect
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from recsys_core.text.reading import ROW_BYTES, STEM, Reading
from recsys_core.text.scripts import words_in
from recsys_core.text.terms import Hashes, paired, run_starts


class Spellings:
    """The terms of a passage's words, followed by those of its pairs of words."""

    def __init__(self, reading: Reading, language: str) -> None:
        self._chunks, self._language = reading.chunks, language
        self._starts = list(accumulate(map(len, reading.rows), initial=0))
        self.stems = reading.words[:, STEM]
        self._terms = np.concatenate([self.stems, paired(self.stems[:-1], self.stems[1:])])

    def first_places(self, ascending: Hashes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Which of these terms it has, and where it first has each."""
        order = self._terms.argsort()
        terms = self._terms[order]
        starts = run_starts(terms)[:-1]
        _, found, ours = np.intersect1d(ascending, terms[starts], assume_unique=True, return_indices=True)
        return found, np.minimum.reduceat(order, starts)[ours]

    def rows(self, place: int) -> list[int]:
        """Those of its one or two words."""
        return [place] if place < len(self.stems) else [place - len(self.stems), place - len(self.stems) + 1]

    def word(self, row: int) -> str:
        chunk = bisect(self._starts, row * ROW_BYTES) - 1
        return words_in(self._chunks[chunk], self._language)[row - self._starts[chunk] // ROW_BYTES]

    def as_written(self, row: int) -> str:
        """In lower case, but with its ß or its final sigma."""
        word, chunk = self.word(row), self._chunks[bisect(self._starts, row * ROW_BYTES) - 1]
        return next((one for one in words_in(chunk, self._language, False) if one.casefold() == word), word)
