"""Moving entries within lists. `entries` and `points` have a line for each list."""

import numpy as np

from recsys_core.kernels.compiling import compiled
from recsys_core.kernels.shapes import Array


@compiled
def places_for(points: Array, lengths: Array, owners: Array, offered: Array) -> tuple[Array, Array]:
    """In each owner's list, how many entries score more than the offer, and how many the same."""
    above, tied = np.zeros(len(owners), np.intp), np.zeros(len(owners), np.intp)
    for number, owner in enumerate(owners):
        for place in range(lengths[owner]):
            above[number] += points[owner, place] > offered[number]
            tied[number] += points[owner, place] == offered[number]
    return above, tied


@compiled
def insert(entries: Array, points: Array, owners: Array, places: Array, row: int, offered: Array) -> None:
    """The last entry of a full list drops out."""
    for number, owner in enumerate(owners):
        for place in range(entries.shape[1] - 1, places[number], -1):
            entries[owner, place], points[owner, place] = entries[owner, place - 1], points[owner, place - 1]
        if places[number] < entries.shape[1]:
            entries[owner, places[number]], points[owner, places[number]] = row, offered[number]


@compiled
def withdraw(entries: Array, points: Array, lengths: Array, row: int) -> tuple[Array, Array]:
    """Take the row out of every list. Return their owners, and where each had it."""
    owners, places, found = np.empty(len(entries), np.intp), np.empty(len(entries), np.intp), 0
    flat, depth, wanted = entries.reshape(-1), entries.shape[1], np.int32(row)
    for start in range(0, len(flat), 256):
        block, hit = flat[start : start + 256], False
        for offset in range(len(block)):
            hit |= block[offset] == wanted
        for offset in range(len(block) if hit else 0):
            if block[offset] == wanted and (start + offset) % depth < lengths[(start + offset) // depth]:
                owners[found], places[found] = divmod(start + offset, depth)
                found += 1
    for number in range(found):
        owner = owners[number]
        lengths[owner] -= 1
        for place in range(places[number], lengths[owner]):
            entries[owner, place], points[owner, place] = entries[owner, place + 1], points[owner, place + 1]
    return owners[:found].copy(), places[:found].copy()
