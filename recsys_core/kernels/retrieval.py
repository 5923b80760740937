"""What a batch of readers' reads lead to: the neighbours of those items, and what similar readers read."""

import numpy as np

from recsys_core.kernels.compiling import compiled, compiled_in_any_order
from recsys_core.kernels.shapes import Array, Reads, ReadsByItem, Scores

_HOUR = 3600.0
_READERS_OF_A_SEED, _STEPS_AHEAD = 400, 4
# Two readers are alike by all that they share, or by the latest reads.
_OVERALL, _LATELY = range(2)
_SEEDS, _NEAREST, _MOST_FOUND = 200, 100, 20_000


@compiled
def add_neighbours(
    seed_bounds: Array, seeds: Array, weights: Array, lists: tuple[Array, Array, Array, Array], size: int
) -> Scores:
    """Each seed's neighbours, added up under each column of weights. A last column has the strongest.

    `seeds` are rows, and seed n has the neighbours and scores from `starts[n]` to `ends[n]`.
    """
    starts, ends, neighbours, scores = lists
    most, columns = 0, weights.shape[1]
    for seed in range(len(seeds)):
        most += ends[seed] - starts[seed]
    rows, because, values = (
        np.empty(most, np.intp),
        np.empty(most, np.intp),
        np.empty((most, columns + 1), np.float32),
    )
    places, bounds, end = np.zeros(size, np.int32), np.zeros(len(seed_bounds), np.intp), 0
    for reader in range(len(bounds) - 1):
        for seed in range(seed_bounds[reader], seed_bounds[reader + 1]):
            for entry in range(starts[seed], ends[seed]):
                row, score = neighbours[entry], scores[entry]
                if row >= size:
                    continue
                place = places[row] - 1
                if place < bounds[reader]:
                    place, places[row] = end, end + 1
                    rows[end], because[end], end = row, seeds[seed], end + 1
                    for column in range(columns + 1):
                        values[place, column] = 0
                for column in range(columns):
                    values[place, column] += score * weights[seed, column]
                if score > values[place, columns]:
                    values[place, columns], because[place] = score, seeds[seed]
        bounds[reader + 1] = end
    return Scores(bounds, rows[:end], values[:end], because[:end])


@compiled
def by_item(reads: Reads, size: int) -> tuple[Array, Array, Array]:
    ends = np.zeros(size + 2, np.intp)
    for row in reads.rows:
        ends[row + 2] += 1
    for row in range(size):
        ends[row + 2] += ends[row + 1]
    readers, places = np.empty(len(reads.rows), np.int32), np.empty(len(reads.rows), np.int32)
    for reader in range(len(reads.keys)):
        for read in range(reads.bounds[reader], reads.bounds[reader + 1]):
            place = ends[reads.rows[read] + 1]
            readers[place], places[place] = reader, read
            ends[reads.rows[read] + 1] += 1
    return ends[:-1], readers, places


@compiled
def _readers_of(row: int, panel: Reads, items: ReadsByItem, until: float, found: Array) -> int:
    """Put the first of its entries that are from before `until` into `found`, and return how many that is."""
    count = 0
    if row + 1 < len(items.bounds):  # else it is newer than the graph
        for entry in range(items.bounds[row], items.bounds[row + 1]):
            found[count] = entry
            if until == np.inf:
                count += 1
            else:  # a reader joins the panel with their second read
                start, end = panel.bounds[items.readers[entry]], panel.bounds[items.readers[entry] + 1]
                count += panel.times[max(items.reads[entry], min(start + 1, end - 1))] <= until
            if count == len(found):
                break
    return count


@compiled
def read_next(
    seeds: Array, panel: Reads, items: ReadsByItem, until: float
) -> tuple[Array, Array, Array, Array]:
    """What the panel read just after each seed, as lists for `add_neighbours`. A row may come many times."""
    entries, end = np.empty(_READERS_OF_A_SEED, np.intp), 0
    rows = np.empty(len(seeds) * _READERS_OF_A_SEED * _STEPS_AHEAD, np.intp)
    scores, bounds = np.empty(len(rows)), np.zeros(len(seeds) + 1, np.intp)
    for seed in range(len(seeds)):
        count = _readers_of(seeds[seed], panel, items, until, entries)
        for entry in entries[:count]:
            read = items.reads[entry]
            for later in range(
                read + 1, min(read + 1 + _STEPS_AHEAD, panel.bounds[items.readers[entry] + 1])
            ):
                if panel.times[later] <= until:
                    rows[end], scores[end] = panel.rows[later], 1 / ((later - read) * (count + 10))
                    end += 1
        bounds[seed + 1] = end
    return bounds[:-1], bounds[1:], rows[:end], scores[:end]


@compiled_in_any_order
def similar_readers(
    asking: Reads, panel: Reads, items: ReadsByItem, size: int, now: float, until: float, most_reads: int
) -> Scores:
    """What the readers most like each asking one have read: user-based nearest neighbours."""
    count, room = len(panel.keys), min(size, _MOST_FOUND)
    likeness, shared = np.zeros((count, 2), np.float32), np.empty(count, np.int32)
    met, ends = np.empty(count, np.int32), np.empty(count, np.intp)
    places, bounds, end = np.zeros(size, np.int32), np.zeros(len(asking.bounds), np.intp), 0
    rows, because = np.empty(len(asking.keys) * room, np.intp), np.empty(len(asking.keys) * room, np.intp)
    values = np.empty((len(rows), 8), np.float32)
    for reader in range(len(asking.keys)):
        others = met[: _meet(asking, reader, panel, items, until, likeness, shared, met)]
        for other in others:
            start, ends[other] = (
                panel.bounds[other],
                _first_above(panel.times, panel.bounds[other], panel.bounds[other + 1], until),
            )
            damping = np.float32(1 / np.sqrt(min(ends[other] - start, most_reads) + 5))
            likeness[other, _OVERALL] *= damping
            likeness[other, _LATELY] *= damping
        _keep_nearest(likeness, others)
        for other in others:
            overall, lately = likeness[other, _OVERALL], likeness[other, _LATELY]
            likeness[other, _OVERALL] = likeness[other, _LATELY] = 0
            if overall + lately == 0:
                continue
            for read in range(max(panel.bounds[other], ends[other] - most_reads), ends[other]):
                row = panel.rows[read]
                if row >= size:
                    continue
                place = places[row] - 1
                if place < bounds[reader]:
                    if end == bounds[reader] + room:
                        continue
                    place, end = end, end + 1
                    places[row], rows[place] = end, row
                    for column in range(8):
                        values[place, column] = 0
                liked, hours = panel.outcomes[read], np.float32(max(now - panel.times[read], 0) / _HOUR)
                values[place, 0] += overall * liked
                values[place, 1] += overall * overall * (liked - np.float32(0.3))
                values[place, 2] += overall * overall * overall * overall * liked
                values[place, 3] += lately * lately * liked
                values[place, 4] += overall * _faded(hours)
                values[place, 5] += overall * overall * _faded(hours * np.float32(1 / 4))
                values[place, 6] += overall * _faded(hours * np.float32(1 / 24))
                if overall + lately > values[place, 7]:
                    values[place, 7], because[place] = overall + lately, shared[other]
        bounds[reader + 1] = end
    return Scores(bounds, rows[:end], values[:end], because[:end])


@compiled_in_any_order
def _meet(
    asking: Reads,
    reader: int,
    panel: Reads,
    items: ReadsByItem,
    until: float,
    likeness: Array,
    shared: Array,
    met: Array,
) -> int:
    """Add up what each member of the panel shares with the reader, and return how many share anything."""
    entries, found, fading = np.empty(_READERS_OF_A_SEED, np.intp), 0, 1.0
    itself = _first_above(panel.keys, 0, len(panel.keys), asking.keys[reader]) - 1
    itself = itself if itself >= 0 and panel.keys[itself] == asking.keys[reader] else -1
    last = asking.bounds[reader + 1] - 1
    for read in range(last, max(asking.bounds[reader] - 1, last - _SEEDS), -1):
        count = _readers_of(asking.rows[read], panel, items, until, entries)
        weight = asking.outcomes[read] / (count + 2) ** 0.3  # sharing a rare item says more
        for entry in entries[:count]:
            other = items.readers[entry]
            if other != itself:
                if likeness[other, _OVERALL] == 0:
                    met[found], shared[other], found = other, asking.rows[read], found + 1
                likeness[other, _OVERALL] += weight
                likeness[other, _LATELY] += weight * fading
        fading *= 0.7
    return found


@compiled_in_any_order
def _keep_nearest(likeness: Array, others: Array) -> None:
    """Scale each kind so that the nearest reader has 1, and leave it to about the nearest hundred."""
    for kind in range(2):
        top, counts = np.float32(1e-20), np.zeros(257, np.int32)
        for other in others:
            top = max(top, likeness[other, kind])
        for other in others:
            likeness[other, kind] /= top
            counts[int(likeness[other, kind] * 256)] += 1
        step, room = 256, _NEAREST
        while step and counts[step] < room:
            step, room = step - 1, room - counts[step]
        for other in others:  # the last step may hold very many, who are as good as equal
            own = int(likeness[other, kind] * 256)
            if own < step or (own == step and room == 0):
                likeness[other, kind] = 0
            elif own == step:
                room -= 1


@compiled
def _first_above(ascending: Array, start: int, end: int, value: float) -> int:
    if start == end or ascending[end - 1] <= value:  # most often
        return end
    while start < end:
        middle = (start + end) // 2
        start, end = (middle + 1, end) if ascending[middle] <= value else (start, middle)
    return end


@compiled_in_any_order
def _faded(spans: np.float32) -> np.float32:
    """Like a decay with that half-life, but cheaper, and with a longer tail."""
    base = np.float32(1) + np.float32(0.414) * spans
    return np.float32(1) / (base * base)
