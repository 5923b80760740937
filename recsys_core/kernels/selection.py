"""The rows with the highest values."""

import numpy as np

from recsys_core.kernels.compiling import compiled
from recsys_core.kernels.shapes import Array


@compiled
def highest(values: Array, among: Array, above: float, count: int, ties: Array) -> Array:
    """Of the rows in the mask whose value is above that, best first. Equal ones go by `ties`."""
    rows, held, found = np.empty(count + 1, np.intp), np.empty(count + 1), 0
    bar = above
    for row in range(len(among)):
        value = values[row]
        if value >= bar and value > above and among[row]:
            place = found
            while place and (
                held[place - 1] < value or (held[place - 1] == value and ties[rows[place - 1]] > ties[row])
            ):
                rows[place], held[place] = rows[place - 1], held[place - 1]
                place -= 1
            rows[place], held[place] = row, value
            found = min(found + 1, count)
            bar = held[count - 1] if found == count else above
    return rows[:found]
