"""Words as 64-bit hashes, so that the index needs no vocabulary."""

from collections.abc import Iterable, Sequence
from typing import Self, TypeVar

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike, NDArray
from xxhash import xxh3_64_intdigest

from recsys_core.text.vectors import Vector, as_vector

Hashes = NDArray[np.uint64]
_Hash = TypeVar("_Hash", int, Hashes)


def hashed(term: str) -> int:
    return xxh3_64_intdigest(term.encode())


def hashes_of(terms: Iterable[str]) -> Hashes:
    return np.fromiter(map(hashed, terms), np.uint64)


def hashes_in(packed: list[bytes]) -> Hashes:
    return np.frombuffer(b"".join(packed), np.uint64)


def paired(first: _Hash, second: _Hash) -> _Hash:
    """The hash of one term after another, modulo 2**64. It is 0 if either is."""
    return first * (second ^ second >> 32)


def run_starts(ascending: Hashes) -> NDArray[np.intp]:
    """Where each run of equal hashes starts, and where the last ends. A run of zeros is left out."""
    is_start = np.empty(len(ascending) + 1, bool)
    is_start[0], is_start[-1] = len(ascending) and ascending[0], True
    np.not_equal(ascending[1:], ascending[:-1], is_start[1:-1])
    return is_start.nonzero()[0]


class Terms(Struct, frozen=True, array_like=True):
    """A sparse vector: a weight for each of some terms, by ascending hash."""

    packed_hashes: bytes = b""
    packed_weights: bytes = b""

    @classmethod
    def of(cls, hashes: Hashes, weights: ArrayLike) -> Self:
        order = np.argsort(hashes)
        return cls(hashes[order].tobytes(), np.asarray(weights, np.float32)[order].tobytes())

    @classmethod
    def counted(cls, hashes: Hashes, counts: NDArray[np.floating]) -> Self:
        """The sum for each hash but 0."""
        order = hashes.argsort()
        hashes = hashes[order]
        starts = run_starts(hashes)[:-1]
        sums = np.add.reduceat(counts[order], starts)
        return cls(hashes[starts].tobytes(), sums.astype(np.float32, copy=False).tobytes())

    @classmethod
    def added_up(cls, parts: Sequence["Terms"], factors: Sequence[float]) -> Self:
        """Without the terms whose sum is not above 0."""
        weights = np.concatenate([part.weights for part in parts], dtype=np.float64)
        weights *= np.repeat(factors, list(map(len, parts)))
        sums = cls.counted(np.concatenate([part.hashes for part in parts]), weights)
        is_kept = sums.weights > 0
        return sums if is_kept.all() else cls(sums.hashes[is_kept].tobytes(), sums.weights[is_kept].tobytes())

    @property
    def hashes(self) -> Hashes:
        return np.frombuffer(self.packed_hashes, np.uint64)

    @property
    def weights(self) -> Vector:
        return as_vector(self.packed_weights)

    def __len__(self) -> int:
        return len(self.packed_hashes) // 8

    def places_in(self, hashes: Hashes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Where a sorted array has these terms, and how often it has each."""
        starts = hashes.searchsorted(self.hashes)
        lengths = hashes.searchsorted(self.hashes, side="right") - starts
        return np.arange(lengths.sum()) + (starts - lengths.cumsum() + lengths).repeat(lengths), lengths
