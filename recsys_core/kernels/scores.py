"""Scores against all rows. A cheap upper bound nominates rows, and only those are scored exactly."""

import math

import numpy as np

from recsys_core.kernels.compiling import compiled, compiled_in_any_order, inlined
from recsys_core.kernels.shapes import Array, Columns, Probe, Rules

# numba's cache would miss a change to a constant from another file, so these are stated here.
_POINTS = 1e6
# Places in SIGNALS, where three of equality come first.
_OVERLAP, _DATE, _KEYWORDS, _SEMANTIC, _TITLE, _LINKS, _LENGTH = 3, 6, 7, 8, 9, 10, 11
_SLACK = 1 + 2e-5  # far more than float32 can lose in adding up a bound
_SUBTRACTION_LOSS = 1e-5  # the same for taking a part of it off again
_PIECE = 2048  # rows whose bounds stay in the first-level cache
_BLOCK = 32  # rows that are passed over together


@compiled
def count_members(rows: Array, counts: Array) -> None:
    for row in rows:
        counts[np.uint32(row)] += 1


@inlined
def _add_products(sums: Array, products: Array, steps: Array, share: np.float32) -> None:
    for row in range(len(sums)):
        sums[row] += share * np.float32(products[row]) * steps[row]


@inlined
def _cosine_bound(dot: int, step: np.float32, error: np.float32, other_error: np.float32) -> np.float32:
    return np.float32(dot) * step + error + other_error * (np.float32(1) + error)


@compiled_in_any_order
def upper_bounds(columns: Columns, probe: Probe, rules: Rules) -> Array:
    """No row's similarity is above its bound, apart from what the candidate's standing adds."""
    bounds, shares, zero = np.zeros(probe.size, np.float32), rules.shares.astype(np.float32), np.float32(0)
    zeros = np.zeros(_PIECE, np.int32)
    for start in range(0, probe.size, _PIECE):
        piece = slice(start, min(start + _PIECE, probe.size))
        sums = bounds[piece]
        for kind in range(3):
            if shares[kind] and probe.codes[kind] > 0:
                codes, code, share = columns.sketch[kind][piece], np.uint8(probe.codes[kind]), shares[kind]
                for row in range(len(sums)):
                    sums[row] += share if codes[row] == code else zero
            if shares[_OVERLAP + kind] and probe.counts[kind]:
                shared, roots = probe.shared[kind][piece], columns.sketch[_OVERLAP + kind][piece]
                share = shares[_OVERLAP + kind] / np.float32(255 * math.sqrt(probe.counts[kind]))
                for row in range(len(sums)):
                    sums[row] += share * np.float32(shared[row]) * np.float32(roots[row])
        if shares[_DATE]:
            dates, share, factor = columns.dates[piece], shares[_DATE], 0.25 / rules.date_scale
            for row in range(len(sums)):
                # The start of its series is below exp(x), so this is above exp(-4x).
                x = np.float32(abs(dates[row] - probe.date) * factor)
                root = np.float32(1) + x * (np.float32(1) + x * (np.float32(0.5) + x * np.float32(1 / 6)))
                sums[row] += share / ((root * root) * (root * root))
        if shares[_KEYWORDS] and len(probe.keywords):
            share = shares[_KEYWORDS] * probe.term_steps[0]
            _add_products(sums, probe.keywords[piece], columns.term_steps[0][piece], share)
        if shares[_TITLE] and (len(probe.own_title) or len(probe.their_title)):
            own = probe.own_title[piece] if len(probe.own_title) else zeros
            theirs = probe.their_title[piece] if len(probe.their_title) else zeros
            by_own, by_theirs = shares[_TITLE] * probe.term_steps[1], shares[_TITLE] * probe.term_steps[3]
            body_steps, title_steps = columns.term_steps[3][piece], columns.term_steps[1][piece]
            for row in range(len(sums)):
                one = by_own * np.float32(own[row]) * body_steps[row]
                other = by_theirs * np.float32(theirs[row]) * title_steps[row]
                sums[row] += one if one > other else other
        if shares[_LINKS] and len(probe.shared_links):
            share = shares[_LINKS] * np.float32(rules.link_shares[1]) * probe.term_steps[2]
            _add_products(sums, probe.shared_links[piece], columns.term_steps[2][piece], share)
        if shares[_LINKS] and len(probe.direct_links):
            direct, share = probe.direct_links[piece], shares[_LINKS] * np.float32(rules.link_shares[0])
            for row in range(len(sums)):
                sums[row] += share if direct[row] else zero
        if shares[_SEMANTIC] and len(probe.dots):
            dots, steps, errors = probe.dots[piece], columns.steps[piece], columns.errors[piece]
            step, error, share = np.float32(probe.step), np.float32(probe.error), shares[_SEMANTIC]
            tails, tail = columns.tail_lengths[piece], np.float32(probe.tail_length)
            for row in range(len(sums)):
                cosine = _cosine_bound(dots[row], steps[row] * step, errors[row], error) + tails[row] * tail
                sums[row] += share * (cosine if cosine > zero else zero)
    return bounds


@compiled
def _tighter(columns: Columns, probe: Probe, rules: Rules, bounds: Array, rows: Array) -> Array:
    """These rows' bounds, with the product of the vectors' tails in place of that of their lengths."""
    tighter, tails, own, share = bounds[rows], columns.tails, probe.tail, rules.shares[_SEMANTIC]
    step, error = np.float32(probe.step), np.float32(probe.error)
    for place, row in enumerate(rows if len(own) else rows[:0]):
        dot = np.int32(0)
        for number in range(len(own)):  # without the casts numba would multiply in 64 bits
            dot = np.int32(dot + np.int32(np.int32(tails[row, number]) * np.int32(own[number])))
        head = _cosine_bound(probe.dots[row], columns.steps[row] * step, columns.errors[row], error)
        before = max(0.0, head + columns.tail_lengths[row] * probe.tail_length)
        after = max(0.0, head + dot * columns.steps[row] * step)
        tighter[place] -= share * (before - after - _SUBTRACTION_LOSS)
    return tighter


@compiled_in_any_order
def _cosine(a: Array, b: Array) -> float:
    total = 0.0
    for place in range(len(a)):
        total += np.float64(a[place]) * np.float64(b[place])
    return total


@inlined
def _term_cosine(products: Array, row: int, step: np.float32, other_step: np.float32) -> float:
    return min(1.0, products[row] * (np.float64(step) * np.float64(other_step))) if len(products) else 0.0


@compiled
def _similarities(columns: Columns, probe: Probe, rules: Rules, rows: Array, are_candidates: bool) -> Array:
    """The steps of `plain.similarity`, in its order. Unless the rows are the candidates, the item is."""
    totals, shares, steps, own = np.zeros(len(rows)), rules.shares, columns.term_steps, probe.term_steps
    for place, row in enumerate(rows):
        total = 0.0
        for kind in range(3):
            if probe.codes[kind] > 0 and columns.codes[kind, row] == probe.codes[kind]:
                total += shares[kind]
        for kind in range(3):
            if probe.counts[kind] and probe.shared[kind, row]:
                both = float(probe.counts[kind]) * float(columns.counts[kind, row])
                total += shares[_OVERLAP + kind] * (probe.shared[kind, row] / math.sqrt(both))
        if shares[_DATE]:
            total += shares[_DATE] * math.exp(-abs(columns.dates[row] - probe.date) / rules.date_scale)
        totals[place] = total + shares[_KEYWORDS] * _term_cosine(probe.keywords, row, own[0], steps[0, row])
    if shares[_SEMANTIC] and len(probe.dots):
        for place, row in enumerate(rows):
            totals[place] += shares[_SEMANTIC] * max(0.0, _cosine(columns.vectors[row], probe.vector))
    for place, row in enumerate(rows):
        title = max(
            _term_cosine(probe.own_title, row, own[1], steps[3, row]),
            _term_cosine(probe.their_title, row, own[3], steps[1, row]),
        )
        prominence = np.float64(columns.standing[0, row] if are_candidates else probe.standing[0])
        length = np.float64(columns.standing[1, row] if are_candidates else probe.standing[1])
        links = (
            rules.link_shares[0] * (len(probe.direct_links) > 0 and probe.direct_links[row] > 0)
            + rules.link_shares[1] * _term_cosine(probe.shared_links, row, own[2], steps[2, row])
            + rules.link_shares[2] * prominence
        )
        totals[place] = (
            totals[place] + shares[_TITLE] * title + shares[_LINKS] * links + shares[_LENGTH] * length
        )
    return totals


@compiled
def _highest(values: Array, count: int) -> int:
    """The count-th highest of the values, and at least 1."""
    if count > len(values):
        return 1
    low, high = np.int64(1), np.int64(1)
    for value in values:
        high = max(high, np.int64(value))
    while low < high:
        middle, reaching = np.int32((low + high + 1) // 2), np.int32(0)
        for place in range(len(values)):
            reaching = np.int32(reaching + np.int32(values[place] >= middle))
        if reaching >= count:
            low = np.int64(middle)
        else:
            high = np.int64(middle) - 1
    return int(low)


@compiled
def _between(ceilings: Array, peaks: Array, low: int, high: int) -> Array:
    places, found = np.empty(len(ceilings), np.intp), 0
    for block in range(len(peaks)):
        if peaks[block] >= low:
            for place in range(block * _BLOCK, (block + 1) * _BLOCK):
                places[found] = place
                found += low <= ceilings[place] < high
    return places[:found].copy()


@compiled
def _select(
    columns: Columns,
    probe: Probe,
    rules: Rules,
    bounds: Array,
    ceilings: Array,
    rows: Array,
    bonuses: Array,
    count: int,
) -> tuple[Array, Array]:
    """Score those with the highest ceilings, then all others whose ceiling reaches the last of them."""
    peaks = np.empty(len(ceilings) // _BLOCK, np.int32)
    blocks = ceilings.reshape(len(peaks), _BLOCK)
    for block in range(len(peaks)):
        peak = np.int32(-1)
        for place in range(_BLOCK):
            peak = max(peak, blocks[block, place])
        peaks[block] = peak

    def tightened(places: Array) -> Array:
        some, (a, b) = rows[places] if len(rows) else places, _standing_shares(rules)
        tighter, lower = _tighter(columns, probe, rules, bounds, some), np.empty(len(some), np.int32)
        for place, row in enumerate(some):
            bound = tighter[place] + a * columns.standing[0, row] + b * columns.standing[1, row]
            lower[place] = _ceiling(bound, rules.boosts[row]) + (bonuses[places[place]] if len(rows) else 0)
        return lower

    def ranks_of(places: Array) -> Array:
        some = rows[places] if len(rows) else places
        similarities, ranks = _similarities(columns, probe, rules, some, True), np.empty(len(some), np.int32)
        for place, row in enumerate(some):
            ranks[place] = np.rint(similarities[place] * rules.boosts[row] * _POINTS)
            ranks[place] += bonuses[places[place]] if len(rows) else 0
        return ranks

    high = _highest(peaks, 2 * count)
    likely = _between(ceilings, peaks, high, 2**31)
    lower = tightened(likely)
    is_first = lower >= _highest(lower, count)
    first = ranks_of(likely[is_first])
    low = _highest(first, count)
    others = _between(ceilings, peaks, low, high)
    others = np.concatenate((likely[~is_first & (lower >= low)], others[tightened(others) >= low]))
    places, ranks = np.concatenate((likely[is_first], others)), np.concatenate((first, ranks_of(others)))
    is_kept = ranks >= _highest(ranks, count)
    return rows[places[is_kept]] if len(rows) else places[is_kept], ranks[is_kept]


@compiled
def _room_for_ceilings(count: int) -> Array:
    """Whole blocks, with room for `_between` to write past the last."""
    ceilings = np.empty((count // _BLOCK + 1) * _BLOCK, np.int32)
    ceilings[count:] = -1
    return ceilings


@inlined
def _ceiling(bound: np.float32, boost: float) -> np.int32:
    bound = bound if bound < np.float32(1) else np.float32(1)  # as every signal is
    return np.int32(bound * np.float32(boost) * np.float32(_POINTS * _SLACK) + np.float32(0.51))


@inlined
def _standing_shares(rules: Rules) -> tuple[np.float32, np.float32]:
    return np.float32(rules.shares[_LINKS] * rules.link_shares[2]), np.float32(rules.shares[_LENGTH])


@compiled
def best(
    columns: Columns, probe: Probe, rules: Rules, bounds: Array, eligible: Array, count: int
) -> tuple[Array, Array]:
    """The `count` best rows above 0 and all that tie with the last, with their points, in no order."""
    ceilings, boosts = _room_for_ceilings(probe.size), rules.boosts
    (a, b), prominence, length = _standing_shares(rules), columns.standing[0], columns.standing[1]
    for row in range(probe.size):
        ceiling = _ceiling(bounds[row] + a * prominence[row] + b * length[row], boosts[row])
        ceilings[row] = ceiling if eligible[row] else np.int32(-1)
    return _select(
        columns, probe, rules, bounds, ceilings, np.empty(0, np.intp), np.empty(0, np.int32), count
    )


@compiled
def best_by_tags(
    columns: Columns,
    probe: Probe,
    rules: Rules,
    bounds: Array,
    eligible: Array,
    count: int,
    first: Array,
    second: Array,
    bonus: Array,
) -> tuple[Array, Array]:
    """The same among the rows of the first tag. `bonus` is for those without the second, and with it."""
    has_second = np.zeros(probe.size, np.uint8)
    count_members(second, has_second)
    ceilings = _room_for_ceilings(len(first))
    rows = np.empty(len(first), np.intp)
    bonuses = np.empty(len(first), np.int32)
    (a, b), prominence, length = _standing_shares(rules), columns.standing[0], columns.standing[1]
    for place in range(len(first)):
        row = np.uint32(first[place])
        rows[place], bonuses[place] = row, bonus[has_second[row]]
        ceiling = _ceiling(bounds[row] + a * prominence[row] + b * length[row], rules.boosts[row])
        ceilings[place] = bonuses[place] + ceiling if eligible[row] else -1
    return _select(columns, probe, rules, bounds, ceilings, rows, bonuses, count)


@compiled
def reaching(
    columns: Columns, probe: Probe, rules: Rules, bounds: Array, eligible: Array, bars: Array, boost: float
) -> tuple[Array, Array]:
    """The rows for which the item, with this boost, scores at least their bar."""
    hopeful = np.zeros((probe.size // 8 + 1) * 8, np.uint8)
    a, b = _standing_shares(rules)
    standing = a * probe.standing[0] + b * probe.standing[1]
    for row in range(probe.size):
        hopeful[row] = eligible[row] & (_ceiling(bounds[row] + standing, boost) >= bars[row])
    rows, found = np.empty(probe.size + 8, np.intp), 0
    for block, eight in enumerate(hopeful.view(np.uint64)):
        if eight:
            for row in range(block * 8, block * 8 + 8):
                rows[found] = row
                found += hopeful[row]
    tighter, found = _tighter(columns, probe, rules, bounds, rows[:found]), 0
    for place, bound in enumerate(tighter):
        rows[found] = rows[place]
        found += _ceiling(bound + standing, boost) >= bars[rows[place]]
    similarities = _similarities(columns, probe, rules, rows[:found], False)
    points = np.empty(found, np.int32)
    kept = 0
    for place in range(found):
        rows[kept], points[kept] = rows[place], np.rint(similarities[place] * boost * _POINTS)
        kept += points[kept] >= bars[rows[kept]]
    return rows[:kept].copy(), points[:kept]
