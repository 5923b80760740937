"""Finding rows: by the hashes of their ids, or by the highest values."""

import numpy as np

from recsys_core.kernels.compiling import compiled, inlined
from recsys_core.kernels.shapes import Array, Scores


@compiled
def hash_table(hashes: Array) -> Array:
    """A hash and its row in each place. A hash of 0 marks a free row, and an empty place."""
    size = 4
    while size < 2 * len(hashes):
        size *= 2
    table = np.zeros((size, 2), np.uint64)
    for row in range(len(hashes)):
        if hashes[row]:
            place = _place(table, hashes[row])
            table[place, 0], table[place, 1] = hashes[row], row
    return table


@compiled
def look_up(table: Array, hashes: Array) -> Array:
    rows = np.empty(len(hashes), np.intp)
    for number in range(len(hashes)):
        place = _place(table, hashes[number])
        rows[number] = np.intp(table[place, 1]) if table[place, 0] else -1
    return rows


@compiled
def _place(table: Array, hash: np.uint64) -> np.intp:
    last = len(table) - 1
    place = np.intp(hash & np.uint64(last))
    while table[place, 0] and table[place, 0] != hash:
        place = (place + 1) & last
    return place


@compiled
def best_of_each(
    found: Scores, column: int, count: int, eligible: Array, acted_on: tuple[Array, Array], ties: Array
) -> tuple[Array, Array]:
    """For each reader, the best eligible rows that are new to them and score above 0."""
    (acted_bounds, acted_rows), closed = acted_on, np.zeros(len(eligible), np.bool_)
    bounds, rows, values = np.zeros(len(found.bounds), np.intp), found.rows, found.values
    best, held, keys = (
        np.empty(count * len(bounds), np.intp),
        np.empty(count + 1),
        np.empty(count + 1, np.uint64),
    )
    for reader in range(len(bounds) - 1):
        own, length, bar = best[bounds[reader] :], 0, 1e-30
        for row in acted_rows[acted_bounds[reader] : acted_bounds[reader + 1]]:
            closed[row] = True
        for place in range(found.bounds[reader], found.bounds[reader + 1]):
            if values[place, column] >= bar and eligible[rows[place]] and not closed[rows[place]]:
                _insert(own, held, keys, length, rows[place], values[place, column], ties[rows[place]])
                length = min(length + 1, count)
                bar = held[count - 1] if length == count else bar
        for row in acted_rows[acted_bounds[reader] : acted_bounds[reader + 1]]:
            closed[row] = False
        bounds[reader + 1] = bounds[reader] + length
    return bounds, best[: bounds[-1]]


@compiled
def order_each(bounds: Array, values: Array, rows: Array, ties: Array) -> Array:
    """All places, with each reader's best first."""
    order, held, keys = np.empty(len(rows), np.intp), np.empty(len(rows)), np.empty(len(rows), np.uint64)
    for reader in range(len(bounds) - 1):
        start = bounds[reader]
        own = order[start:]
        for place in range(start, bounds[reader + 1]):
            _insert(own, held, keys, place - start, place, values[place], ties[rows[place]])
    return order


@inlined
def _insert(
    entries: Array, values: Array, keys: Array, place: int, entry: int, value: float, key: np.uint64
) -> None:
    """Into a short list that ends at `place`, by falling value and then by rising key."""
    while place and (values[place - 1] < value or (values[place - 1] == value and keys[place - 1] > key)):
        entries[place], values[place], keys[place] = entries[place - 1], values[place - 1], keys[place - 1]
        place -= 1
    entries[place], values[place], keys[place] = entry, value, key
