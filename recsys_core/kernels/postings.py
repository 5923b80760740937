"""Inverted postings in a hash table. A term's postings get more room by moving to the end of the pool."""

import numpy as np

from recsys_core.kernels.compiling import compiled
from recsys_core.kernels.shapes import Array, Dictionary


@compiled
def _place(terms: Array, term: np.uint64) -> int:
    """Where the term is, or would go. Its high bits choose, so that a larger table keeps the order."""
    place = int(np.int64(((term >> np.uint64(32)) * np.uint64(len(terms))) >> np.uint64(32)))
    while terms[place] and terms[place] != term:
        place = place + 1 if place + 1 < len(terms) else 0
    return place


@compiled
def _room(length: int) -> int:
    """What a term with that many postings occupies: 1, 2, 3, 4, 6, 8, 12, 16..."""
    step = 1
    while 4 * step < length:
        step *= 2
    return (length + step - 1) // step * step


@compiled
def add_up(held: Dictionary, terms: Array, weights: Array, sums: Array) -> None:
    spans = np.empty((len(terms), 2), np.int64)
    for number, term in enumerate(terms):  # apart from the adding, so that these misses of the cache overlap
        place = _place(held.terms, term)
        spans[number, 0], spans[number, 1] = held.spans[place, 0], held.spans[place, 1]
    for number in range(len(terms)):
        span = slice(spans[number, 0], spans[number, 0] + spans[number, 1])
        weight = np.float64(weights[number])
        slots, theirs = held.slots[span], held.weights[span]
        for posting in range(len(slots)):
            sums[slots[posting]] += weight * theirs[posting]


@compiled
def append(held: Dictionary, terms: Array, slots: Array, weights: Array) -> int:
    """Return how many were added before the table or the pool was full."""
    for number, term in enumerate(terms):
        place = _place(held.terms, term)
        start, length = held.spans[place, 0], held.spans[place, 1]
        if length == _room(length):
            end = held.used[1]
            if end + _room(length + 1) > len(held.slots) or 5 * (held.used[0] + 1) > 4 * len(held.terms):
                return number
            for posting in range(length):
                held.slots[end + posting] = held.slots[start + posting]
                held.weights[end + posting] = held.weights[start + posting]
            held.used[0] += length == 0
            held.used[1] += _room(length + 1)
            held.terms[place], held.spans[place, 0], start = term, end, end
        held.slots[start + length], held.weights[start + length] = slots[number], weights[number]
        held.spans[place, 1] += 1
    return len(terms)


@compiled
def count(held: Dictionary, renamed: Array, added: Array, terms: Array, spans: Array) -> int:
    """Enter the terms that stay and those added into an empty table, with their lengths. Return how many."""
    distinct = 0
    for old in range(len(held.terms)):
        kept = 0
        for posting in range(held.spans[old, 0], held.spans[old, 0] + held.spans[old, 1]):
            kept += renamed[held.slots[posting]] > 0
        if kept:
            place = _place(terms, held.terms[old])
            terms[place], spans[place, 1], distinct = held.terms[old], kept, distinct + 1
    for term in added:
        if 5 * (distinct + 1) > 4 * len(terms):
            return -1
        place = _place(terms, term)
        distinct += terms[place] == 0
        terms[place] = term
        spans[place, 1] += 1
    return distinct


@compiled
def lay_out(spans: Array) -> int:
    """Give each term its room, as yet empty. Return how much that takes."""
    end = 0
    for place in range(len(spans)):
        room = _room(spans[place, 1])
        spans[place, 0], spans[place, 1] = end, 0
        end += room
    return end


@compiled
def fill(
    new: Dictionary, held: Dictionary, renamed: Array, terms: Array, slots: Array, weights: Array
) -> None:
    for old in range(len(held.terms)):
        place = _place(new.terms, held.terms[old]) if held.terms[old] else 0
        for posting in range(held.spans[old, 0], held.spans[old, 0] + held.spans[old, 1]):
            slot = renamed[held.slots[posting]]
            if slot:
                end = new.spans[place, 0] + new.spans[place, 1]
                new.slots[end], new.weights[end] = slot, held.weights[posting]
                new.spans[place, 1] += 1
    for number, term in enumerate(terms):
        place = _place(new.terms, term)
        end = new.spans[place, 0] + new.spans[place, 1]
        new.slots[end], new.weights[end] = renamed[slots[number]], weights[number]
        new.spans[place, 1] += 1
