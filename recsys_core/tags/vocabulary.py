"""The labels that a site uses, each with the words of its items. It is renewed with the rarities."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from recsys_core.text.terms import Terms
from recsys_core.text.vectors import unit
from recsys_core.text.words import main_terms

_PROFILE_TERMS = 128


def profile_of(examples: Sequence[Terms]) -> Terms:
    """The direction that these keywords share. It is longer with more examples: that label is likelier."""
    total = Terms.added_up(examples, [1.0] * len(examples))
    least = np.sort(total.weights)[-_PROFILE_TERMS:].min(initial=np.inf)
    heaviest = (total.weights >= least).nonzero()[0]
    heaviest = heaviest[np.argsort(-total.weights[heaviest], kind="stable")[:_PROFILE_TERMS]]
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
    def of(cls, labels: Sequence[str], names: Sequence[Terms], profiles: Sequence[Terms]) -> Self:
        """The last labels may have no profile."""
        return cls(labels, _Inverted.of(names), _Inverted.of(profiles))

    def likeness(self, keywords: Terms) -> NDArray[np.float64]:
        """How much the keywords resemble those of each label's items, up to the last label that has any."""
        owners, theirs, ours = self.profiles.hits(keywords)
        return np.bincount(owners, theirs * ours).astype(np.float64, copy=False)

    def mentions(self, terms: Terms) -> dict[int, float]:
        """For each label whose terms are all there, the weight of the lightest."""
        owners, needed, weights = self.names.hits(terms)
        ascending = np.sort(owners)
        whole = (
            ascending.searchsorted(owners, "right") - ascending.searchsorted(owners) == needed
        ).nonzero()[0]
        lightest_last = whole[(-weights[whole]).argsort()]
        return dict(zip(owners[lightest_last].tolist(), weights[lightest_last].tolist(), strict=True))


def name_of(label: str, language: str) -> Terms:
    terms = main_terms(label, language)
    return Terms.of(terms, [len(terms)] * len(terms))
