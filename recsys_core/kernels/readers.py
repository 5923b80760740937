"""Loops over many readers or items at once. Number n has the entries from `bounds[n]` to `bounds[n + 1]`."""

import numpy as np

from recsys_core.kernels.compiling import compiled
from recsys_core.kernels.shapes import COUNT, OBSERVATION, POSITIVE, SHOWN, STEP, Array


@compiled
def observe(earlier: Array, earlier_bounds: Array, actions: Array, bounds: Array) -> tuple[Array, Array]:
    """Each reader's observations after some later actions, which come as observations of their own."""
    found, found_bounds = np.empty(len(earlier) + len(actions), OBSERVATION), np.zeros_like(bounds)
    end = 0
    for reader in range(len(bounds) - 1):
        start = end
        for place in range(earlier_bounds[reader], earlier_bounds[reader + 1]):
            found[end] = earlier[place]
            end += 1
        for place in range(bounds[reader], bounds[reader + 1]):
            end = _add(found, start, end, actions, place)
        found_bounds[reader + 1] = end
    return found[:end], found_bounds


@compiled
def _add(found: Array, start: int, end: int, actions: Array, number: int) -> int:
    """The latest rating or dismissal of a visit counts, else its first action with the highest outcome."""
    new = actions[number]
    for place in range(start, end):
        old = found[place]
        if old["item"] == new["item"] and old["visit"] == new["visit"]:
            is_better = not new["seen"] and (old["seen"] or new["outcome"] > old["outcome"])
            if not (new["decisive"] or (is_better and not old["decisive"])):
                return end
            end -= 1
            for later in range(place, end):
                found[later] = found[later + 1]
            break
    place = end
    while place > start and found[place - 1]["at"] == new["at"] and found[place - 1]["item"] > new["item"]:
        found[place] = found[place - 1]
        place -= 1
    found[place], was_read = new, False
    for place in range(start, end + 1):
        one = found[place]
        if one["item"] == new["item"]:
            one["first"] = one["outcome"] >= POSITIVE and not one["seen"] and not was_read
            was_read = was_read or one["first"]
    return end + 1


@compiled
def changed_counts(old: Array, old_bounds: Array, new: Array, new_bounds: Array) -> Array:
    """The new observations minus the old."""
    counts, end = np.empty(len(old) + len(new), COUNT), 0
    for reader in range(len(old_bounds) - 1):
        i = old_bounds[reader]
        j = new_bounds[reader]
        old_end = old_bounds[reader + 1]
        new_end = new_bounds[reader + 1]
        while i < old_end or j < new_end:
            is_gone = j == new_end
            if i < old_end and j < new_end:
                a, b = old[i], new[j]
                same_place = a["at"] == b["at"] and a["item"] == b["item"]
                if (
                    same_place
                    and a["outcome"] == b["outcome"]
                    and a["first"] == b["first"]
                    and a["seen"] == b["seen"]
                ):
                    i, j = i + 1, j + 1
                    continue
                is_gone = a["at"] < b["at"] or (a["at"] == b["at"] and a["item"] <= b["item"])
            one = old[i] if is_gone else new[j]
            i, j = i + is_gone, j + (not is_gone)
            count, end = counts[end], end + 1
            count["item"], count["at"] = one["item"], one["at"]
            count["outcome"] = SHOWN if one["seen"] else one["outcome"]
            count["first"], count["times"] = one["first"], -1 if is_gone else 1
    return counts[:end]


@compiled
def changed_steps(old: Array, old_bounds: Array, new: Array, new_bounds: Array, window: int) -> Array:
    """What turns the pairs of the old trails into those of the new. The arrays hold only first reads."""
    steps, end = np.empty(len(old) + len(new), STEP), 0
    for reader in range(len(old_bounds) - 1):
        before = old[old_bounds[reader] : old_bounds[reader + 1]]
        after = new[new_bounds[reader] : new_bounds[reader + 1]]
        same, shorter = 0, min(len(before), len(after))
        while (
            same < shorter
            and before[same]["item"] == after[same]["item"]
            and before[same]["at"] == after[same]["at"]
        ):
            same += 1
        for sign in (-1, 1):
            trail = before if sign < 0 else after
            if len(trail) > max(same, 1):
                for place in range(max(0, same - window), len(trail)):
                    step, end = steps[end], end + 1
                    step["item"], step["at"] = trail[place]["item"], trail[place]["at"]
                    step["reach"] = sign * min(place, window) if place >= same else 0
    return steps[:end]


@compiled
def merge_weights(
    old: tuple[Array, Array, Array], decays: Array, added: tuple[Array, Array, Array], noise: float, most: int
) -> tuple[Array, Array, Array]:
    """Add sparse vectors, given as ascending hashes, weights and bounds. Each keeps its `most` heaviest."""
    (old_hashes, old_weights, old_bounds), (added_hashes, added_weights, added_bounds) = old, added
    hashes = np.empty(len(old_hashes) + len(added_hashes), np.uint64)
    weights, bounds, end = np.empty(len(hashes), np.float32), np.zeros_like(old_bounds), 0
    for item in range(len(decays)):
        i = old_bounds[item]
        j = added_bounds[item]
        old_end = old_bounds[item + 1]
        added_end = added_bounds[item + 1]
        start = end
        while i < old_end or j < added_end:
            if j == added_end or (i < old_end and old_hashes[i] <= added_hashes[j]):
                other, weight, i = old_hashes[i], old_weights[i] * decays[item], i + 1
            else:
                other, weight = added_hashes[j], 0.0
            size = weight
            while j < added_end and added_hashes[j] == other:
                weight, size, j = weight + added_weights[j], size + abs(added_weights[j]), j + 1
            if weight > noise * size:
                hashes[end], weights[end], end = other, weight, end + 1
        if end - start > most:
            end = _keep_heaviest(hashes, weights, start, end, most)
        bounds[item + 1] = end
    return hashes[:end], weights[:end], bounds


@compiled
def _keep_heaviest(hashes: Array, weights: Array, start: int, end: int, most: int) -> int:
    """The bits of positive floats rise with them, so the lightest weight to keep is found bit by bit."""
    bits, bar = weights[start:end].view(np.int32), 0
    for shift in range(30, -1, -1):
        trial, reaching = np.int32(bar | 1 << shift), 0
        for place in range(len(bits)):
            reaching += bits[place] >= trial
        bar = int(trial) if reaching >= most else bar
    ties, kept = most, start
    for place in range(len(bits)):
        ties -= bits[place] > bar
    for place in range(len(bits)):
        is_tie = bits[place] == bar and ties > 0
        if bits[place] > bar or is_tie:
            hashes[kept] = hashes[start + place]
            weights[kept] = weights[start + place]
            kept = kept + 1
            ties = ties - is_tie
    return kept
