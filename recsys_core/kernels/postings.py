"""Inverted postings in a hash table. A term's postings get more room by moving to the end of the pool."""

import numpy as np

from recsys_core.kernels.compiling import compiled, inlined
from recsys_core.kernels.shapes import Array, Dictionary

_BITS, _LEVEL = 7, 127
_PIECE = 1024  # rows whose common terms stay in the cache for all queries


@inlined
def _place(terms: Array, term: np.uint64) -> int:
    """Where the term is, or would go. Its high bits choose, so that a larger table keeps the order."""
    place = np.int64(((term >> np.uint64(32)) * np.uint64(len(terms))) >> np.uint64(32))
    while terms[place] and terms[place] != _key(term):
        place = place + 1 if place + 1 < len(terms) else np.int64(0)
    return int(place)


@inlined
def _key(term: np.uint64) -> np.uint64:
    """0 marks an empty place."""
    return max(term, np.uint64(1))


@compiled
def _room(length: int) -> int:
    """What a term with that many postings occupies: 1, 2, 3, 4, 6, 8, 12, 16..."""
    step = 1
    while 4 * step < length:
        step *= 2
    return (length + step - 1) // step * step


@compiled
def look_up(held: Dictionary, terms: Array) -> tuple[Array, bool]:
    """The terms' spans, and whether any is held. Done apart from the adding, its cache misses overlap."""
    table, theirs, spans, any_held = held.terms, held.spans, np.empty((len(terms), 2), np.int64), False
    for number in range(len(terms)):
        place = _place(table, terms[number])
        spans[number, 0], spans[number, 1] = theirs[place, 0], theirs[place, 1]
        any_held |= table[place] > 0
    return spans, any_held


@compiled
def add_up(held: Dictionary, terms: Array, levels: Array, bounds: Array, size: int) -> Array:
    """For each query, its product with each row, or no columns if all are 0. `bounds` parts the queries."""
    (spans, any_held), spare = look_up(held, terms), held.used[3]
    by_slot = np.empty((len(bounds) - 1, spare + size if any_held else 0), np.int32)
    if not any_held:
        return by_slot
    common, ends = np.zeros((len(terms) + 3 * len(by_slot), 2), np.int64), np.zeros(len(bounds), np.int64)
    for query, sums in enumerate(by_slot):
        sums[:], end = 0, ends[query]
        for number in range(bounds[query], bounds[query + 1]):
            start, level = spans[number, 0], np.int32(levels[number])
            if start < 0:
                common[end, 0], common[end, 1], end = ~start, level, end + 1
            else:
                for posting in held.pool[start : start + spans[number, 1]]:
                    sums[np.uint32(posting >> _BITS)] += level * np.int32(posting & _LEVEL)
        ends[query + 1] = (end + 3) // 4 * 4
        for slot in range(held.used[2]):
            if held.owners[slot] >= 0:
                sums[spare + held.owners[slot]] = sums[slot]
    if ends[-1]:
        _add_common(held.lines, common, ends, by_slot, spare, min(size, held.lines.shape[1]))
    return by_slot


@compiled
def _add_common(lines: Array, common: Array, ends: Array, by_slot: Array, spare: int, size: int) -> None:
    """Four terms at a time, and in 16 bits for as long as their sum is sure to fit."""
    short = np.zeros(_PIECE, np.uint16)
    for start in range(0, size, _PIECE):
        first, count = np.uint64(start), min(_PIECE, size - start)
        for query in range(len(by_slot)):
            levels, into = 0, np.uint64(spare + start)
            for at in range(ends[query], ends[query + 1], 4):
                a, b = np.uint64(common[at, 0]), np.uint64(common[at + 1, 0])
                c, d = np.uint64(common[at + 2, 0]), np.uint64(common[at + 3, 0])
                by_a, by_b = np.uint16(common[at, 1]), np.uint16(common[at + 1, 1])
                by_c, by_d = np.uint16(common[at + 2, 1]), np.uint16(common[at + 3, 1])
                for offset in range(count):
                    row = first + np.uint64(offset)
                    first_two = _add(_add(short[offset], lines[a, row], by_a), lines[b, row], by_b)
                    short[offset] = _add(_add(first_two, lines[c, row], by_c), lines[d, row], by_d)
                levels += _levels_from(common, at)
                if at + 4 == ends[query + 1] or (levels + _levels_from(common, at + 4)) * _LEVEL >= 2**16:
                    for offset in range(count):
                        by_slot[query, into + np.uint64(offset)] += short[offset]
                        short[offset] = 0
                    levels = 0


@inlined
def _levels_from(common: Array, at: int) -> int:
    return int(common[at, 1] + common[at + 1, 1] + common[at + 2, 1] + common[at + 3, 1])


@compiled
def _add(total: np.uint16, a: np.uint8, b: np.uint16) -> np.uint16:
    # Without the casts numba would multiply in 64 bits, several times slower.
    return np.uint16(total + np.uint16(np.uint16(a) * b))


@compiled
def rows_with(held: Dictionary, terms: Array, most: int) -> Array:
    """The rows that have each term, and no more than `most` for one."""
    rows = [np.int64(0) for _ in range(0)]  # which tells numba the type
    for span in look_up(held, terms)[0]:
        limit = len(rows) + most
        if span[0] < 0:
            for row, level in enumerate(held.lines[~span[0]]):
                if len(rows) == limit:
                    break
                if level:
                    rows.append(np.int64(row))
        else:
            for posting in held.pool[span[0] : span[0] + span[1]]:
                if len(rows) == limit:
                    break
                if held.owners[posting >> _BITS] >= 0:
                    rows.append(np.int64(held.owners[posting >> _BITS]))
    return np.array(rows)


@compiled
def append(held: Dictionary, terms: Array, slots: Array, levels: Array) -> int:
    """Return how many were added before the table or the pool was full."""
    table, spans, pool, used = held.terms, held.spans, held.pool, held.used
    for number, term in enumerate(terms):
        place = _place(table, term)
        start, length = spans[place, 0], spans[place, 1]
        if start < 0:
            held.lines[~start, held.owners[slots[number]]] = levels[number]
            continue
        if length == _room(length):
            end = used[1]
            if end + _room(length + 1) > len(pool) or 5 * (used[0] + 1) > 4 * len(table):
                return number
            for posting in range(length):
                pool[end + posting] = pool[start + posting]
            used[0] += length == 0
            used[1] += _room(length + 1)
            table[place], spans[place, 0], start = _key(term), end, end
        pool[start + length] = slots[number] << _BITS | levels[number]
        spans[place, 1] += 1
    return len(terms)


@compiled
def count(held: Dictionary, added: Array, terms: Array, spans: Array) -> int:
    """Enter the terms that stay and those added into an empty table, with their lengths. Return how many."""
    distinct, pool, owners = 0, held.pool, held.owners
    for old in range(len(held.terms)):
        start = held.spans[old, 0]
        kept = np.count_nonzero(held.lines[~start]) if start < 0 else 0
        for posting in range(start, start + held.spans[old, 1]):
            kept += owners[pool[posting] >> _BITS] >= 0
        if kept:
            place = _place(terms, held.terms[old])
            terms[place], spans[place, 1], distinct = held.terms[old], kept, distinct + 1
    for term in added:
        if 5 * (distinct + 1) > 4 * len(terms):
            return -1
        place = _place(terms, term)
        distinct += terms[place] == 0
        terms[place] = _key(term)
        spans[place, 1] += 1
    return distinct


@compiled
def lay_out(spans: Array, common: int) -> tuple[int, int]:
    """Give each term its room, as yet empty, or a line from `common` postings on. Return how much of each."""
    end = lines = 0
    for place in range(len(spans)):
        length, spans[place, 1] = spans[place, 1], 0
        if length >= common:
            spans[place, 0], lines = ~lines, lines + 1
        elif length:
            spans[place, 0], end = end, end + _room(length)
    return end, lines


@compiled
def fill(new: Dictionary, held: Dictionary, terms: Array, rows: Array, levels: Array) -> None:
    table, spans, pool, lines, spare = new.terms, new.spans, new.pool, new.lines, new.used[3]

    def put(place: int, row: int, level: int) -> None:
        if spans[place, 0] < 0:
            lines[~spans[place, 0], row] = level
        else:
            pool[spans[place, 0] + spans[place, 1]] = (spare + row) << _BITS | level
            spans[place, 1] += 1

    old_pool, owners = held.pool, held.owners
    for old in np.flatnonzero(held.terms):
        place, start = _place(table, held.terms[old]), held.spans[old, 0]
        if start < 0:
            for row, level in enumerate(held.lines[~start]):
                if level:
                    put(place, row, level)
        for at in range(start, start + held.spans[old, 1]):
            if owners[old_pool[at] >> _BITS] >= 0:
                put(place, owners[old_pool[at] >> _BITS], old_pool[at] & _LEVEL)
    for number, term in enumerate(terms):
        put(_place(table, term), rows[number], levels[number])
