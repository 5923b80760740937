"""Unit vectors whose dot products have no rounding error.

Components are multiples of 2**-24. Their products are multiples of 2**-48 and every partial sum is about
1 at most, so float64 holds each exactly. A cosine is then the same number in whatever order it is added up.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = NDArray[np.float32]

_GRID = 2.0**24
_SMALLEST = 5e-324


def unit(values: ArrayLike) -> Vector:
    """Scale the last axis to length 1, on the grid. Zeros stay zeros."""
    return (np.rint(_scaled(values) * _GRID) / _GRID).astype(np.float32)


def pooled(chunks: Sequence[ArrayLike]) -> bytes | None:
    """The direction of the average chunk, or None when there is none."""
    vector = unit(chunks[0] if len(chunks) == 1 else _scaled(np.array(chunks)).sum(axis=0))
    return vector.tobytes() if vector.any() else None


def as_vector(stored: bytes) -> Vector:
    return np.frombuffer(stored, np.float32)


def _scaled(values: ArrayLike) -> NDArray[np.float64]:
    array = np.asarray(values, np.float64)
    largest = np.abs(array).max(axis=-1, keepdims=True, initial=_SMALLEST)
    array = array / largest  # squares of huge values would overflow
    scaled: NDArray[np.float64] = array / np.sqrt(np.maximum(np.square(array).sum(axis=-1, keepdims=True), 1))
    return scaled
