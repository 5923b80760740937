"""The labels that a site uses, each with the words of its items. It is renewed with the rarities."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from recsys_core.text.terms import Terms
from recsys_core.text.vectors import unit
from recsys_core.text.words import main_terms

MOST_LABELS, MOST_PROFILES = 50_000, 2_000  # of each language, the most used first
EXAMPLES = 50  # items per profile
_PROFILE_TERMS = 128


def profile_of(examples: Sequence[Terms]) -> Terms:
    """The direction that these keywords share. It is longer with more examples: that label is likelier."""
    total = Terms.added_up(examples, [1.0] * len(examples))
    heaviest = np.argsort(-total.weights, kind="stable")[:_PROFILE_TERMS]
    return Terms.of(total.hashes[heaviest], unit(total.weights[heaviest]) * len(examples) ** 0.25)


class _Inverted(Struct, frozen=True, array_like=True):
    """The terms of all labels, sorted, each with the number of its label."""

    terms: Terms = Terms()
    owners: bytes = b""

    @classmethod
    def of(cls, vectors: Sequence[Terms]) -> Self:
        joined = Terms(
            b"".join(v.packed_hashes for v in vectors), b"".join(v.packed_weights for v in vectors)
        )
        owners = np.repeat(np.arange(len(vectors), dtype=np.int32), [len(vector) for vector in vectors])
        order = joined.hashes.argsort(kind="stable")
        return cls(
            Terms(joined.hashes[order].tobytes(), joined.weights[order].tobytes()), owners[order].tobytes()
        )

    def hits(self, query: Terms) -> tuple[NDArray[np.int32], NDArray[np.float32], NDArray[np.float32]]:
        """For each shared term its label, its weight there, and its weight in the query."""
        places, lengths = query.places_in(self.terms.hashes)
        owners = np.frombuffer(self.owners, np.int32)
        return owners[places], self.terms.weights[places], query.weights.repeat(lengths)


class LabelVocabulary(Struct, frozen=True):
    """Those of one language."""

    labels: Sequence[str] = ()
    names: _Inverted = _Inverted()  # a term's weight is how many terms its label has
    profiles: _Inverted = _Inverted()

    @classmethod
    def of(cls, profiles: Mapping[str, Terms], names: Sequence[Terms]) -> Self:
        return cls(list(profiles), _Inverted.of(names), _Inverted.of(list(profiles.values())))

    def likeness(self, keywords: Terms) -> NDArray[np.float64]:
        """For each label, how much the keywords resemble those of its items."""
        owners, theirs, ours = self.profiles.hits(keywords)
        return np.bincount(owners, theirs * ours, len(self.labels)).astype(np.float64)

    def mentions(self, terms: Terms) -> NDArray[np.float64]:
        """For each label, the weight of its lightest term: 0 unless they are all there."""
        owners, needed, weights = self.names.hits(terms)
        whole = np.bincount(owners, minlength=len(self.labels))[owners] == needed
        lightest = np.full(len(self.labels), np.inf)
        np.minimum.at(lightest, owners[whole], weights[whole])
        return np.where(np.isfinite(lightest), lightest, 0)


def name_of(label: str, language: str) -> Terms:
    terms = main_terms(label, language)
    return Terms.of(terms, [len(terms)] * len(terms))
