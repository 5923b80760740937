"""Products with the vectors that are rounded to int8."""

import numpy as np

from recsys_core.kernels.compiling import compiled
from recsys_core.kernels.shapes import Array


@compiled
def _add(total: np.int32, a: int, b: int) -> np.int32:
    # Without the casts numba would multiply in 64 bits, several times slower.
    return np.int32(total + np.int32(np.int32(a) * np.int32(b)))


@compiled
def with_one(rows: Array, query: Array, dots: Array) -> None:
    """Four rows at a time, from far apart, so that their fetches from memory overlap."""
    last, apart = len(rows) - 1, (len(rows) + 3) // 4
    for a in range(apart):
        b, c, d = min(a + apart, last), min(a + 2 * apart, last), min(a + 3 * apart, last)
        row_a, row_b, row_c, row_d = rows[a], rows[b], rows[c], rows[d]
        sum_a = sum_b = sum_c = sum_d = np.int32(0)
        for place in range(len(query)):
            sum_a, sum_b = _add(sum_a, row_a[place], query[place]), _add(sum_b, row_b[place], query[place])
            sum_c, sum_d = _add(sum_c, row_c[place], query[place]), _add(sum_d, row_d[place], query[place])
        dots[a], dots[b], dots[c], dots[d] = sum_a, sum_b, sum_c, sum_d


@compiled
def until_met(rows: Array, query: Array, dots: Array, begun: Array, backwards: bool) -> None:
    """Two threads start at the two ends. If both begin the same piece, they write the same numbers."""
    length = len(rows) // len(begun) + 1
    for step in range(len(begun)):
        piece = len(begun) - 1 - step if backwards else step
        if begun[piece]:
            return
        begun[piece] = True
        span = slice(piece * length, (piece + 1) * length)
        with_one(rows[span], query, dots[span])
