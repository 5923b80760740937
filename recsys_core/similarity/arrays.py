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
    grown: Any = np.zeros((len(array), max(columns, array.shape[1] * 3 // 2, 64)), array.dtype)
    grown[:, : array.shape[1]] = array
    wider: _Array = grown
    return wider


def highest(values: NDArray[Any], ties: NDArray[Any], rows: Rows, count: int) -> Rows:
    """The places of the highest values, in no order. Equal ones go by the `ties` of their rows."""
    if len(values) <= count:
        return np.arange(len(values))
    last = np.partition(values, -count)[-count]
    places = np.flatnonzero(values >= last)
    if len(places) == count:
        return places
    above, tied = places[values[places] > last], places[values[places] == last]
    room = count - len(above)
    return np.concatenate([above, tied[np.argpartition(ties[rows[tied]], room - 1)[:room]]])
