"""How rare each word is in each language, and the keywords that follow from that."""

import math
from collections.abc import Generator

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from recsys_core import kernels
from recsys_core.text.term_vectors import TOP_LEVEL, TermVector
from recsys_core.text.terms import Hashes, Terms

KEYWORDS_PER_ITEM = 512
# Of a word's count and of its rarity. A text is full of common words, while in a bare title each is meant.
_POWERS, _POWERS_WITHOUT_TEXT = (0.6, 1.4), (0.5, 0.8)
_UNSEEN_LINKS = 3  # added to a length, so that two items with one link each are not alike for it
# Rarities from this many items of a language are as good as from all, and counting takes bounded memory.
SAMPLE_ITEMS = 50_000
_PILE = 1_000_000  # how many hashes are sorted in one go


class Rarities(Struct, frozen=True):
    """In how many of a language's items each term occurs. Terms of one item are left out: they are rarest."""

    items: int = 0
    frequencies: Terms = Terms()

    def frequency(self, hashes: Hashes) -> NDArray[np.float64]:
        known, writable = self.frequencies, hashes.copy()  # numba would compile again for a read-only array
        return kernels.keywords.frequencies(known.hashes, known.weights, writable)

    def keywords(self, counts: Terms, has_text: bool = True) -> TermVector:
        if not counts:
            return TermVector()
        hashes, powers = counts.hashes, _POWERS if has_text else _POWERS_WITHOUT_TEXT
        given = hashes, counts.weights, self.frequency(hashes), max(self.items, 1)
        return TermVector.of(*kernels.keywords.keywords(*given, powers, KEYWORDS_PER_ITEM, TOP_LEVEL))

    def links(self, hashes: Hashes) -> TermVector:
        """The pages that an item links to, by ascending hash."""
        if not len(hashes):
            return TermVector()
        items = max(self.items, 1) + 1
        levels = np.ceil(
            np.log(items / (self.frequency(hashes) + 0.5)) * ((TOP_LEVEL - 0.5) / math.log(items / 1.5))
        )
        return TermVector.of(hashes, levels, math.sqrt(levels @ levels + _UNSEEN_LINKS * TOP_LEVEL**2))


class RarityTable(Struct, frozen=True):
    """Each language has its own rarities: on a mostly English site, `und` is not a rare German word."""

    number: int = 0
    languages: dict[str, Rarities] = {}
    links: Rarities = Rarities()

    def of(self, language: str) -> Rarities:
        return self.languages.get(language, Rarities())


class Census:
    """Counts in how many items each term occurs, in steps that are each short."""

    def __init__(self) -> None:
        self.items = 0
        self._piles: list[Hashes] = []
        self._loose: list[Hashes] = []
        self._loose_size = 0

    def add(self, terms: Hashes) -> None:
        self.items += 1
        self._loose.append(terms)
        self._loose_size += len(terms)
        if self._loose_size >= _PILE:
            self._pile_up()

    def finish(self) -> Generator[None, None, Rarities]:
        self._pile_up()
        parts = len(self._piles)
        bounds = np.array([part * 2**64 // parts for part in range(1, parts)], np.uint64)
        split = [np.split(pile, np.searchsorted(pile, bounds)) for pile in self._piles]
        terms, frequencies = [], []
        for pieces in zip(*split, strict=True):
            hashes, counts = np.unique(np.concatenate(pieces), return_counts=True)
            terms.append(hashes[counts > 1].tobytes())
            frequencies.append(counts[counts > 1].astype(np.float32).tobytes())
            yield
        return Rarities(self.items, Terms(b"".join(terms), b"".join(frequencies)))

    def _pile_up(self) -> None:
        self._piles.append(np.sort(np.concatenate([np.empty(0, np.uint64), *self._loose])))
        self._loose, self._loose_size = [], 0
