"""Loops over the candidates of a batch of readers. Reader n has those from `bounds[n]` to `bounds[n + 1]`."""

import numpy as np

from recsys_core.kernels.compiling import compiled, compiled_in_any_order, inlined
from recsys_core.kernels.shapes import Array, Scores


@compiled
def unite(
    starts: Array, ends: Array, offered: Array, counts: Array, acted_on: tuple[Array, Array], size: int
) -> tuple[Array, Array, Array]:
    """The first rows that each source offers each reader, once each, and the source that ranks each highest.

    `starts` and `ends` have a line for each source, and a column for each reader.
    """
    (acted_bounds, acted_rows), readers = acted_on, starts.shape[1]
    most = counts.sum() * readers
    rows, sources, ranks = np.empty(most, np.intp), np.empty(most, np.intp), np.empty(most, np.intp)
    places, closed_to = np.full(size, -1, np.int32), np.full(size, -1, np.int32)
    bounds, end = np.zeros(readers + 1, np.intp), 0
    for reader in range(readers):
        for row in acted_rows[acted_bounds[reader] : acted_bounds[reader + 1]]:
            closed_to[row] = reader
        for source in range(len(counts)):
            rank = 0
            for row in offered[starts[source, reader] : ends[source, reader]]:
                if rank == counts[source]:
                    break
                if closed_to[row] == reader:
                    continue
                if places[row] < bounds[reader]:
                    places[row], rows[end], ranks[end], end = end, row, most, end + 1
                if rank < ranks[places[row]]:
                    ranks[places[row]], sources[places[row]] = rank, source
                rank += 1
        bounds[reader + 1] = end
    return bounds, rows[:end], sources[:end]


@compiled
def scores_of(bounds: Array, rows: Array, found: Scores, size: int) -> tuple[Array, Array]:
    """A source's scores for the candidates, with a line for each score, and the read that led to each."""
    values, because = (
        np.zeros((found.values.shape[1], len(rows)), np.float32),
        np.full(len(rows), -1, np.intp),
    )
    places = np.full(size, -1, np.int32)
    for reader in range(len(bounds) - 1):
        for place in range(bounds[reader], bounds[reader + 1]):
            places[rows[place]] = place
        for entry in range(found.bounds[reader], found.bounds[reader + 1]):
            place = places[found.rows[entry]]
            if place >= bounds[reader]:
                because[place] = found.because[entry]
                for line in range(len(values)):
                    values[line, place] += found.values[entry, line]
    return values, because


@compiled_in_any_order
def affinities(
    bounds: Array,
    names: Array,
    seed_bounds: Array,
    seed_names: Array,
    weights: Array,
    kinds: Array,
    counts: Array,
    total: int,
) -> Array:
    """For each kind of name, the weight of the seeds that share one with the candidate; rare ones count more.

    `names` has the numbers of each candidate's names, 0 for none. Kind k has the columns from `kinds[k]` on.
    Of `total` items, `counts` have each name.
    """
    values, shares = np.zeros((len(kinds) - 1, len(names)), np.float32), np.zeros(len(counts), np.float32)
    for reader in range(len(bounds) - 1):
        seeds = range(seed_bounds[reader], seed_bounds[reader + 1])
        for seed in seeds:
            for name in seed_names[seed]:
                if name:
                    rarity = np.log1p(total / max(counts[name], 1)) / np.log1p(total + 1)
                    shares[name] += weights[seed] * rarity**2
        for place in range(bounds[reader], bounds[reader + 1]):
            for kind in range(len(values)):
                column, shared = kinds[kind], np.float32(0)
                while column < kinds[kind + 1] and names[place, column]:
                    column, shared = column + 1, shared + shares[names[place, column]]
                if shared:
                    values[kind, place] = shared / np.sqrt(np.float32(column - kinds[kind]))
        for seed in seeds:
            for name in seed_names[seed]:
                shares[name] = 0
    return values


@compiled_in_any_order
def weighted_sums(bounds: Array, rows: Array, weights: Array, vectors: Array) -> Array:
    """For each reader and each column of weights, the sum of those rows' vectors."""
    sums = np.zeros((len(bounds) - 1, weights.shape[1], vectors.shape[1]), np.float32)
    for reader in range(len(sums)):
        for place in range(bounds[reader], bounds[reader + 1]):
            vector = vectors[rows[place]]
            for column in range(weights.shape[1]):
                total, weight = sums[reader, column], weights[place, column]
                for number in range(len(vector)):
                    total[number] += weight * vector[number]
    return sums


@compiled_in_any_order
def dot_products(bounds: Array, rows: Array, queries: Array, vectors: Array) -> Array:
    """Of each of a reader's queries with their candidates' vectors."""
    values = np.empty((queries.shape[1], len(rows)), np.float32)
    for reader in range(len(queries)):
        for place in range(bounds[reader], bounds[reader + 1]):
            vector = vectors[rows[place]]
            for line in range(len(values)):
                query, total = queries[reader, line], np.float32(0)
                for number in range(len(vector)):
                    total += query[number] * vector[number]
                values[line, place] = total
    return values


@compiled
def times_among(bounds: Array, rows: Array, others: tuple[Array, Array], size: int) -> Array:
    """How often each candidate is among its reader's other rows."""
    (other_bounds, other_rows), counts, times = (
        others,
        np.zeros(size, np.int32),
        np.zeros(len(rows), np.int32),
    )
    for reader in range(len(bounds) - 1):
        for row in other_rows[other_bounds[reader] : other_bounds[reader + 1]]:
            counts[row] += 1
        for place in range(bounds[reader], bounds[reader + 1]):
            times[place] = counts[rows[place]]
        for row in other_rows[other_bounds[reader] : other_bounds[reader + 1]]:
            counts[row] = 0
    return times


@compiled
def spread(
    bounds: Array,
    order: Array,
    subjects: Array,
    is_capped: Array,
    cap: tuple[int, int],
    lots: Array,
    slots: Array,
    count: int,
) -> None:
    """Reorder each reader's first `count` places, moving as little as it can.

    At most `cap[0]` of `cap[1]` neighbours have one subject. In each run of that length, one entry up to the
    reader's slot has a lot above 0; if none has, the highest lot gets the slot.
    """
    (most, window), held = cap, np.zeros(len(is_capped), np.int32)
    for reader in range(len(bounds) - 1):
        own, has_lot = order[bounds[reader] : bounds[reader + 1]], False
        length = min(count, len(own))
        for rank in range(length + window):
            if 0 <= rank - window < length:
                for name in subjects[own[rank - window]]:
                    held[name] -= 1
            if rank >= length:
                continue
            has_lot = has_lot and rank % window > 0
            taken = rank
            for later in range(rank, len(own)):
                if _fits(subjects[own[later]], held, most, is_capped):
                    taken = later
                    break
            if rank % window == slots[reader] and not has_lot and not lots[own[taken]]:
                for later in range(rank, len(own)):
                    if lots[own[later]] > lots[own[taken]] and _fits(
                        subjects[own[later]], held, most, is_capped
                    ):
                        taken = later
            for later in range(taken, rank, -1):
                own[later], own[later - 1] = own[later - 1], own[later]
            has_lot |= lots[own[rank]] > 0
            for name in subjects[own[rank]]:
                held[name] += 1


@inlined
def _fits(subjects: Array, held: Array, most: int, is_capped: Array) -> bool:
    fits = True
    for name in subjects:
        fits &= held[name] < most or not is_capped[name]
    return fits
