"""Going through the rows of one tag. `leading` has the numbers of each row's first and second tag, or -1."""

import numpy as np

from recsys_core.kernels.compiling import compiled
from recsys_core.kernels.shapes import Array


@compiled
def open_lists(members: Array, tag: int, leading: Array, by_second: Array, bonuses: Array) -> None:
    """Note an item's bonus in each list that this tag leads. It depends on the list's second tag."""
    for member in members:
        row = np.uint32(member)
        bonuses[row] |= by_second[np.uint32(leading[1, row] + 1)] * (leading[0, row] == tag)


@compiled
def unsettled(
    members: Array, tag: int, leading: Array, standing: Array, before: Array, none_fell: bool
) -> Array:
    """The rows where the tag's change may matter. `standing` has each tag's use and weight.

    Unless some tag has fallen, a tag can only have passed one that now stands on its path.
    """
    use, weight = standing[0, tag], standing[1, tag]
    low, high = (min(use, before[0]), min(weight, before[1])), (max(use, before[0]), max(weight, before[1]))
    rivals, uses, weights = -1, standing[0], standing[1]
    for other in range(len(uses)):
        rivals += ((uses[other] >= low[0]) & (uses[other] <= high[0])) | (
            (weights[other] >= low[1]) & (weights[other] <= high[1])
        )
    rose, fell = use > before[0] or weight > before[1], use < before[0] or weight < before[1]
    rows, found = np.empty(len(members) + 1, np.int32), 0
    for member in members if rivals or (rose and not none_fell) else members[:0]:
        first, second = leading[0, member], leading[1, member]
        overtakes = (
            second >= 0
            and first != tag
            and (weight >= weights[first] or (second != tag and use >= uses[second]))
        )
        rows[found] = member
        found += (rose and overtakes) or (fell and second >= 0 and (first == tag or second == tag))
    return rows[:found]
