"""The vectors of all rows, each also rounded to int8 and parted into a head and a tail.

A scan reads only those, a quarter of the bytes. Where words decide most of a score, the heads are enough
to rule out nearly all rows, since the product of two tails is at most that of their lengths.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from recsys_core import kernels
from recsys_core.kernels.shapes import Array
from recsys_core.similarity.arrays import with_room
from recsys_core.similarity.cores import meanwhile
from recsys_core.text.vectors import Vector

_FINE = 2047  # the most that keeps the sum for the longest vector within int32
_ROWS_AT_ONCE = 2048
_FEW = 0.08  # up to this share of the rows, picking them out is faster than reading all
_HEAD_SHARE = 0.25


class RoughDots(NamedTuple):
    """A vector's products with all rounded ones, and the step and error of its own rounding."""

    dots: Array
    step: float
    error: float
    tail: Array  # its own, if the products are those of the heads alone; else empty
    tail_length: float


NO_DOTS = RoughDots(np.zeros(0, np.int32), 0.0, 0.0, np.zeros(0, np.int16), 0.0)
Coming = Callable[[], RoughDots | None]


class Vectors:
    def __init__(self) -> None:
        self.exact: Vector = np.zeros((0, 0), np.float32)
        self.steps: Vector = np.zeros(0, np.float32)
        self.errors: Vector = np.zeros(0, np.float32)
        self.tail_lengths: Vector = np.zeros(0, np.float32)
        self._heads, self.tails = np.zeros((0, 0), np.int8), np.zeros((0, 0), np.int8)

    @property
    def length(self) -> int:
        """0 until there is one."""
        return int(self.exact.shape[1])

    def make_room(self, size: int) -> None:
        for name, array in vars(self).items():
            setattr(self, name, with_room(array, size))

    def clear(self, row: int) -> None:
        for array in vars(self).values():
            array[row] = 0

    def put(self, rows: list[int], vectors: Vector) -> None:
        if not self.length:
            size, length = len(self.exact), vectors.shape[1]
            head = int(np.ceil(length * _HEAD_SHARE))
            self.exact = np.zeros((size, length), np.float32)
            self._heads, self.tails = (
                np.zeros((size, head), np.int8),
                np.zeros((size, length - head), np.int8),
            )
        self.exact[rows] = vectors
        numbers, steps, self.errors[rows] = _rounded(vectors, 127)
        self._heads[rows], self.tails[rows] = _, tails = self._parted(numbers)
        self.steps[rows], self.tail_lengths[rows] = steps, _lengths(tails) * steps

    def start_scan(
        self, vector: Vector, size: int, only: Array | None = None, with_tails: bool = True
    ) -> Coming:
        """The second core starts at once. The caller helps with what is left when it asks for the result.

        If `only` some rows are of interest, the products with the others may be wrong.
        """
        numbers, steps, errors = _rounded(vector[None], _FINE)
        parts = zip((self._heads, self.tails), self._parted(numbers.astype(np.int16)), strict=True)
        coming = [_dots(rows[:size], query[0], only) for rows, query in [*parts][: 1 + with_tails]]

        def finish() -> RoughDots:
            dots = coming[0]() + coming[1]() if with_tails else coming[0]()
            return self._results([dots], numbers, steps, errors, with_tails)[0]

        return finish

    def many_rough_dots(self, vectors: Vector, size: int, with_tails: bool) -> list[RoughDots]:
        """Several times faster for each, since every row is fetched once for all."""
        import numkong  # only rebuilds need it

        numbers, steps, errors = _rounded(vectors, 127)
        queries = numbers if with_tails else self._parted(numbers)[0]
        queries, dots = queries.astype(np.int8), np.empty((len(vectors), size), np.int32)
        for start in range(0, size, _ROWS_AT_ONCE):
            piece = slice(start, min(start + _ROWS_AT_ONCE, size))
            rows = np.hstack([self._heads[piece], self.tails[piece]]) if with_tails else self._heads[piece]
            dots[:, piece] = numkong.dots_packed(queries, numkong.dots_pack(rows, dtype="int8"))
        return self._results(list(dots), numbers, steps, errors, with_tails)

    def _parted(self, numbers: Array) -> tuple[Array, Array]:
        return numbers[:, : self._heads.shape[1]], numbers[:, self._heads.shape[1] :]

    def _results(
        self, dots: list[Array], numbers: Array, steps: Vector, errors: Vector, with_tails: bool
    ) -> list[RoughDots]:
        tails = numbers[:, :0] if with_tails else self._parted(numbers)[1]
        lengths = (_lengths(tails) * steps).tolist()
        return [*map(RoughDots, dots, steps.tolist(), errors.tolist(), tails.astype(np.int16), lengths)]


def _dots(rows: Array, query: Array, only: Array | None) -> Callable[[], Array]:
    size = len(rows)
    dots = np.zeros(size + 1, np.int32)
    if only is not None and len(only) < size * _FEW:
        theirs = np.empty(len(only), np.int32)
        kernels.dots.with_one(rows[only], query, theirs)
        dots[only] = theirs
        return lambda: dots
    scan = partial(kernels.dots.until_met, rows, query, dots, np.zeros(size // _ROWS_AT_ONCE + 1, bool))
    first = meanwhile(partial(scan, False), size)

    def finish() -> Array:
        scan(True)
        first()
        return dots

    return finish


def _lengths(vectors: Array) -> Vector:
    """Rounded up by far more than float32 can lose."""
    lengths: Vector = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) * np.float32(1.001)
    return lengths


def _rounded(vectors: Vector, most: int) -> tuple[Array, Vector, Vector]:
    """What rounding loses has a known length, which bounds the error of any product with a unit vector."""
    steps = np.abs(vectors).max(axis=1) / np.float32(most)
    numbers = np.rint(vectors / steps[:, None])
    return numbers, steps, _lengths(vectors - numbers * steps[:, None]) + np.float32(1e-6)
