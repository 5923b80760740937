"""Sparse vectors with whole-number weights. Their dot products are the same in any order of adding."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from recsys_core.text.terms import Hashes, Terms

TOP_LEVEL = 127  # four products of two levels fit into 16 bits

_ROUNDED_UP = 1 + 2**-23  # so that a vector's product with itself reaches 1


class TermVector(Struct, frozen=True, array_like=True, gc=False):
    """A term weighs its level times the step. Terms are in the order of their hashes."""

    packed_hashes: bytes = b""
    packed_levels: bytes = b""
    step: float = 0.0  # a float32

    @classmethod
    def of(cls, hashes: Hashes, levels: NDArray[Any], length: float) -> Self:
        """The levels are whole numbers, and `length` in levels becomes 1."""
        step = float(np.float32(_ROUNDED_UP / length))
        return cls(hashes.tobytes(), levels.astype(np.uint8).tobytes(), step)

    @classmethod
    def present(cls, hashes: set[int]) -> Self:
        return cls(np.array(sorted(hashes), np.uint64).tobytes(), b"\1" * len(hashes), 1.0)

    @classmethod
    def joined(cls, vectors: Sequence["TermVector"]) -> Self:
        """One after the other, for their arrays."""
        return cls(b"".join([v.packed_hashes for v in vectors]), b"".join([v.packed_levels for v in vectors]))

    @property
    def hashes(self) -> Hashes:
        return np.frombuffer(self.packed_hashes, np.uint64)

    @property
    def levels(self) -> NDArray[np.uint8]:
        return np.frombuffer(self.packed_levels, np.uint8)

    @property
    def weights(self) -> NDArray[np.float32]:
        return self.levels * np.float32(self.step)

    def as_terms(self) -> Terms:
        return Terms(self.packed_hashes, self.weights.tobytes())

    def __len__(self) -> int:
        return len(self.packed_levels)

    def products(self, other: "TermVector") -> dict[int, int]:
        """For each term that both have, the product of its two levels."""
        if not (self and other):
            return {}
        ours, theirs = self.hashes, other.hashes
        places = theirs.searchsorted(ours)
        (shared,) = (theirs.take(places, mode="clip") == ours).nonzero()
        if not len(shared):
            return {}
        products = self.levels[shared].astype(np.int64) * other.levels[places[shared]]
        return dict(zip(ours[shared].tolist(), products.tolist(), strict=True))

    def cosine(self, other: "TermVector") -> float:
        """Words that no other item had are left out of a length, so the product may pass 1."""
        return min(1.0, sum(self.products(other).values()) * (self.step * other.step))


def levels_of(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    levels: NDArray[np.float64] = np.ceil(weights * ((TOP_LEVEL - 0.5) / weights.max()))
    return levels
