"""Arrays with one entry per row of the index."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]
Values = NDArray[np.float64]
Points = NDArray[np.int32]

_Array = TypeVar("_Array", bound=NDArray[Any])


def with_room(array: _Array, rows: int) -> _Array:
    """The array itself if it has that many rows, else a copy with room to spare, filled with zeros."""
    if rows <= len(array):
        return array
    larger: Any = np.zeros((max(rows, len(array) * 3 // 2, 64), *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    grown: _Array = larger
    return grown


def with_columns(array: _Array, columns: int) -> _Array:
    """The same for an array with a line for each signal."""
    if columns <= array.shape[1]:
        return array
    grown: Any = np.stack([with_room(line, columns) for line in array])
    wider: _Array = grown
    return wider
