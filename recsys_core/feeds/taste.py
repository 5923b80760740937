"""What a reader's observations say about them, in terms of the items that are visible now."""

from collections import Counter

import numpy as np

from recsys_core.models.inputs import RECENT_READS, Past
from recsys_core.models.vocabulary import Trait, names_of
from recsys_core.readers.observations import trail
from recsys_core.readers.store import Reader
from recsys_core.similarity.arrays import Mask
from recsys_core.similarity.index import ContentIndex
from schemas.queries import ANY_LANGUAGE

_FADING = 0.97  # what each earlier read adds to an interest, relative to the one after it
_READS_OF_INTEREST = 100


def languages_read(reader: Reader, index: ContentIndex) -> set[str]:
    observations = reader.observations
    rows = index.visible_rows(observations["item"][observations["first"]].tolist())
    return {*reader.languages, *(index.traits[row].language for row in rows)}


class Taste:
    def __init__(self, reader: Reader, index: ContentIndex) -> None:
        self._index, self.choices = index, reader.choices
        self._reader = reader
        self.observations = observations = reader.observations
        rows = index.rows_of(observations["item"].tolist())
        self.acted_on = rows[(rows >= 0) & ~observations["seen"]]
        self.only_seen = rows[(rows >= 0) & observations["seen"]]
        reads = index.rows_of(trail(observations)["item"][::-1].tolist())
        self.reads = reads[reads >= 0]  # latest first
        self.chosen = reader.choices.interests if reader.choices else ()
        signals = reader.choices.signals if reader.choices else ()
        self.past = Past(reader.key, self.reads[:RECENT_READS], self.chosen, signals)
        self.known = bool(len(self.reads) or self.chosen or signals)

    def interests(self, trait: Trait) -> Counter[str]:
        """The share of recent reading that each name has."""
        rows = self.reads[:_READS_OF_INTEREST]
        weights = _FADING ** np.arange(len(rows))
        shares: Counter[str] = Counter()
        for row, weight in zip(rows.tolist(), (weights / weights.sum()).tolist(), strict=True):
            for name in names_of(self._index.traits[row], trait):
                shares[name] += weight
        return shares

    def eligible(self, context: str, language: str | None) -> Mask:
        """The items of the context in the reader's languages, or the one asked for, that are new to them."""
        index = self._index
        eligible = index.facet(context, language or ANY_LANGUAGE)
        if language is None:
            own = languages_read(self._reader, index)
            own.update(self.choices.languages if self.choices else ())
            eligible &= index.having("language", own or [index.settings.default_language])
        eligible[self.acted_on] = False
        return eligible
