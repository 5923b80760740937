"""Choosing and weighting an item's keywords. docs/scoring.md gives the reasons for each step."""

import math

import numpy as np

from recsys_core.kernels.compiling import compiled
from recsys_core.kernels.shapes import Array

_NEGLIGIBLE = 0.01  # of a squared length; the lightest words are the commonest, and most of a scan's work


@compiled
def frequencies(known: Array, counts: Array, hashes: Array) -> Array:
    """1 for a term that is not known. Hashes are spread evenly, so a few guesses come close to each."""
    found, places, last = np.ones(len(hashes)), np.zeros(len(hashes), np.int64), len(known) - 1
    if last < 0:
        return found
    for _ in range(3):  # term after term, so that the misses of the cache overlap
        for number, term in enumerate(hashes):
            ahead = (float(term) - float(known[places[number]])) * (last / 2.0**64)
            places[number] = min(max(places[number] + int(ahead), 0), last)
    for number, term in enumerate(hashes):
        place = places[number]
        while place < last and known[place] < term:
            place += 1
        while place and known[place] > term:
            place -= 1
        if known[place] == term:
            found[number] = counts[place]
    return found


@compiled
def heaviest(weights: Array, is_known: Array, most: int) -> Array:
    """The places of up to `most` known terms and as many others, in their order."""
    is_kept, total = np.zeros(len(weights), np.bool_), 0.0
    order = np.argsort(-weights, kind="mergesort")
    known, others = order[is_known[order]][:most], order[~is_known[order]][:most]
    for place in known:
        total += weights[place] ** 2
    left = total
    for place in known:
        is_kept[place] = left > total * _NEGLIGIBLE
        left -= weights[place] ** 2
    for place in others:
        is_kept[place] = True
    return np.flatnonzero(is_kept)


@compiled
def keywords(
    hashes: Array,
    counts: Array,
    frequency: Array,
    items: int,
    powers: tuple[float, float],
    most: int,
    top: int,
) -> tuple[Array, Array, float]:
    """The hashes that are kept, their levels up to `top`, and the length that these are divided by."""
    weights = np.empty(len(hashes))
    for place in range(len(hashes)):
        rarity = math.log((items + 1) / (frequency[place] + 0.5))
        weights[place] = float(counts[place]) ** powers[0] * rarity ** powers[1]
    kept = heaviest(weights, frequency > 1, most)
    levels, scale, known, whole = np.empty(len(kept), np.uint8), (top - 0.5) / weights.max(), 0, 0
    for number, place in enumerate(kept):
        levels[number] = level = math.ceil(weights[place] * scale)
        known, whole = known + level**2 * (frequency[place] > 1), whole + level**2
    return hashes[kept], levels, math.sqrt(max(known, whole / 2))
