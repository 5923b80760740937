"""The vectors of all rows, each also rounded to int8. A scan reads only those, a quarter of the bytes."""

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


class RoughDots(NamedTuple):
    """A vector's products with all rounded ones, and the step and error of its own rounding."""

    dots: Array
    step: float
    error: float


Coming = Callable[[], RoughDots | None]


class Vectors:
    def __init__(self) -> None:
        self.exact: Vector = np.zeros((0, 0), np.float32)
        self.steps: Vector = np.zeros(0, np.float32)
        self.errors: Vector = np.zeros(0, np.float32)
        self._rounded = np.zeros((0, 0), np.int8)

    @property
    def length(self) -> int:
        """0 until there is one."""
        return int(self.exact.shape[1])

    def make_room(self, size: int) -> None:
        self.exact, self._rounded = with_room(self.exact, size), with_room(self._rounded, size)
        self.steps, self.errors = with_room(self.steps, size), with_room(self.errors, size)

    def clear(self, row: int) -> None:
        self.exact[row] = self._rounded[row] = self.steps[row] = self.errors[row] = 0

    def put(self, rows: list[int], vectors: Vector) -> None:
        if not self.length:
            shape = len(self.exact), vectors.shape[1]
            self.exact, self._rounded = np.zeros(shape, np.float32), np.zeros(shape, np.int8)
        self.exact[rows] = vectors
        self._rounded[rows], self.steps[rows], self.errors[rows] = _rounded(vectors, 127)

    def start_scan(self, vector: Vector, size: int, only: Array | None = None) -> Coming:
        """The second core starts at once. The caller helps with what is left when it asks for the result.

        If `only` some rows are of interest, the products with the others may be wrong.
        """
        numbers, (step,), (error,) = _rounded(vector[None], _FINE)
        query, dots = numbers[0].astype(np.int16), np.zeros(size + 1, np.int32)
        result = RoughDots(dots, float(step), float(error))
        if only is not None and len(only) < size * _FEW:
            theirs = np.empty(len(only), np.int32)
            kernels.dots.with_one(self._rounded[only], query, theirs)
            dots[only] = theirs
            return lambda: result
        begun = np.zeros(size // _ROWS_AT_ONCE + 1, bool)
        scan = partial(kernels.dots.until_met, self._rounded[:size], query, dots, begun)
        first = meanwhile(partial(scan, False), size)

        def finish() -> RoughDots:
            scan(True)
            first()
            return result

        return finish

    def many_rough_dots(self, vectors: Vector, size: int) -> list[RoughDots]:
        """Several times faster for each, since every row is fetched once for all."""
        import numkong  # only rebuilds need it

        numbers, steps, errors = _rounded(vectors, 127)
        packed = numkong.dots_pack(numbers.astype(np.int8), dtype="int8")
        rows, dots = self._rounded[:size], np.empty((len(vectors), size), np.int32)

        def multiply(starts: range) -> None:
            for start in starts:
                by_row = numkong.dots_packed(rows[start : start + _ROWS_AT_ONCE], packed)
                kernels.dots.transpose(np.asarray(by_row), dots, start)

        starts = range(0, size, _ROWS_AT_ONCE)
        others = meanwhile(partial(multiply, starts[1::2]), dots.size)
        multiply(starts[::2])
        others()
        return [*map(RoughDots, dots, steps.tolist(), errors.tolist())]


def _rounded(vectors: Vector, most: int) -> tuple[Array, Vector, Vector]:
    """What rounding loses has a known length, which bounds the error of any product with a unit vector."""
    steps = np.abs(vectors).max(axis=1) / np.float32(most)
    numbers = np.rint(vectors / steps[:, None])
    lost = vectors - numbers * steps[:, None]
    return numbers, steps, np.sqrt(np.einsum("ij,ij->i", lost, lost)) * np.float32(1.001) + np.float32(1e-6)
