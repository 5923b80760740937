"""How rare each word is in each language, and the keywords that follow from that."""

from collections.abc import Generator

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from recsys_core.text.terms import Hashes, Terms
from recsys_core.text.vectors import unit

KEYWORDS_PER_ITEM = 256
# Rarities from this many items of a language are as good as from all, and counting takes bounded memory.
SAMPLE_ITEMS = 50_000
_PILE = 1_000_000  # how many hashes are sorted in one go


class Rarities(Struct, frozen=True):
    """In how many of a language's items each term occurs. Terms of one item are left out: they are rarest."""

    items: int = 0
    frequencies: Terms = Terms()

    def frequency(self, hashes: Hashes) -> NDArray[np.float64]:
        known, frequency = self.frequencies.hashes, np.ones(len(hashes))
        if len(known):
            at = np.minimum(np.searchsorted(known, hashes), len(known) - 1)
            frequency = np.where(known[at] == hashes, self.frequencies.weights[at], frequency)
        return frequency

    def rarity(self, hashes: Hashes) -> NDArray[np.float64]:
        return np.log((max(self.items, 1) + 1) / (self.frequency(hashes) + 0.5))

    def keywords(self, counts: Terms) -> Terms:
        """An item's heaviest terms, as a unit vector."""
        weights = np.sqrt(counts.weights, dtype=np.float64) * self.rarity(counts.hashes)
        heaviest = np.argsort(-weights, kind="stable")[:KEYWORDS_PER_ITEM]
        return Terms.of(counts.hashes[heaviest], unit(weights[heaviest]))


class RarityTable(Struct, frozen=True):
    """Each language has its own rarities: on a mostly English site, `und` is not a rare German word."""

    number: int = 0
    languages: dict[str, Rarities] = {}

    def of(self, language: str) -> Rarities:
        return self.languages.get(language, Rarities())

    def keywords(self, language: str, counts: Terms) -> Terms:
        return self.of(language).keywords(counts)


class Census:
    """Counts the terms of one language's items, in steps that are each short."""

    def __init__(self) -> None:
        self.items = 0
        self._piles: list[Hashes] = []
        self._loose: list[Hashes] = []
        self._loose_size = 0

    def add(self, counts: Terms) -> None:
        self.items += 1
        self._loose.append(counts.hashes)
        self._loose_size += len(counts)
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
