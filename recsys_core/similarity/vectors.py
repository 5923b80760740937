"""The vectors of all rows, each also rounded to int8. A scan reads only those, a quarter of the bytes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from recsys_core import kernels
from recsys_core.kernels.shapes import Array
from recsys_core.similarity.arrays import with_room
from recsys_core.text.vectors import Vector

SECOND_CORE = ThreadPoolExecutor(1, "scan")
_ROWS_FOR_TWO_CORES, _SECOND_CORES_SHARE = 10_000, 0.75
_FINE = 2047  # the most that keeps the sum for the longest vector within int32
_ROWS_AT_ONCE = 2048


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
        self._packed: dict[tuple[int, int], Any] = {}  # for numkong, until the next change

    @property
    def length(self) -> int:
        """0 until there is one."""
        return int(self.exact.shape[1])

    def make_room(self, size: int) -> None:
        self.exact, self._rounded = with_room(self.exact, size), with_room(self._rounded, size)
        self.steps, self.errors = with_room(self.steps, size), with_room(self.errors, size)

    def clear(self, row: int) -> None:
        self._packed = {}
        self.exact[row] = self._rounded[row] = self.steps[row] = self.errors[row] = 0

    def put(self, rows: list[int], vectors: Vector) -> None:
        if not self.length:
            shape = len(self.exact), vectors.shape[1]
            self.exact, self._rounded = np.zeros(shape, np.float32), np.zeros(shape, np.int8)
        self.exact[rows], self._packed = vectors, {}
        self._rounded[rows], self.steps[rows], self.errors[rows] = _rounded(vectors, 127)

    def start_scan(self, vector: Vector, size: int, alone: bool) -> Coming:
        """The second core starts on most rows. The caller does the rest, unless it has words to add up."""
        numbers, (step,), (error,) = _rounded(vector[None], _FINE)
        query, rows, dots = numbers[0].astype(np.int16), self._rounded[:size], np.zeros(size + 1, np.int32)
        split = 0 if size < _ROWS_FOR_TWO_CORES else int(size * _SECOND_CORES_SHARE) if alone else size
        first = SECOND_CORE.submit(kernels.scores.rounded_dots, rows[:split], query, dots) if split else None

        def finish() -> RoughDots:
            kernels.scores.rounded_dots(rows[split:], query, dots[split:])
            if first:
                first.result()
            return RoughDots(dots, float(step), float(error))

        return finish

    def many_rough_dots(self, vectors: Vector, size: int) -> list[RoughDots]:
        """Several times faster for each, since every row is fetched once for all."""
        import numkong  # only rebuilds need it

        numbers, steps, errors = _rounded(vectors, 127)
        numbers, dots = numbers.astype(np.int8), np.empty((len(vectors), size), np.int32)
        for start in range(0, size, _ROWS_AT_ONCE):
            end = min(start + _ROWS_AT_ONCE, size)
            if (start, end) not in self._packed:
                self._packed[start, end] = numkong.dots_pack(self._rounded[start:end], dtype="int8")
            dots[:, start:end] = numkong.dots_packed(numbers, self._packed[start, end])
        return [*map(RoughDots, dots, steps.tolist(), errors.tolist())]


def _rounded(vectors: Vector, most: int) -> tuple[Array, Vector, Vector]:
    """What rounding loses has a known length, which bounds the error of any product with a unit vector."""
    steps = np.abs(vectors).max(axis=1) / np.float32(most)
    numbers = np.rint(vectors / steps[:, None])
    lost = vectors - numbers * steps[:, None]
    return numbers, steps, np.sqrt(np.einsum("ij,ij->i", lost, lost)) * np.float32(1.001) + np.float32(1e-6)
