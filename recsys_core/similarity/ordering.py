"""How every list is ordered, and kept to one item of each group."""

from collections.abc import Callable

import numpy as np

from recsys_core.kernels.shapes import Array
from recsys_core.similarity.arrays import Mask, Rows
from recsys_core.similarity.index import ContentIndex

Ranking = tuple[Rows, Array]  # best first, with their scores


def first_of_their_group(groups: Array) -> Mask:
    """0 is no group."""
    is_first: Mask = groups == 0
    if not is_first.all():
        is_first[np.unique(groups, return_index=True)[1]] = True
    return is_first


def one_of_each_group(
    index: ContentIndex, best: Callable[[Mask], Ranking], eligible: Mask, count: int
) -> Ranking:
    """`best` gives the first `count` rows of a mask. It is asked again while copies take places."""
    while True:
        rows, scores = best(eligible)
        if (is_first := first_of_their_group(index.groups[rows])).all():
            return rows, scores
        if len(rows) < count:
            return rows[is_first], scores[is_first]
        eligible = eligible & ~index.in_groups_of(rows)
        eligible[rows[is_first]] = True


def in_order(
    index: ContentIndex, rows: Rows, scores: Array, count: int, newer_first: bool = False
) -> Ranking:
    """The best of these rows, one of each group. Equal scores go by id, or first by date."""

    def best(eligible: Mask) -> Ranking:
        kept = eligible[rows]
        some, values = rows[kept], scores[kept]
        dates = index.dates[some] * newer_first
        if len(some) > count:  # only those that can be among the first go through the slow sort by id
            last = np.partition(values, -count)[-count]
            tied, room = values == last, count - (values > last).sum()
            near = (values > last) | (tied & (dates >= np.partition(dates[tied], -room)[-room]))
            some, values, dates = some[near], values[near], dates[near]
        ids = index.ids[some].tolist()
        by_id = np.array(sorted(range(len(ids)), key=ids.__getitem__), np.intp)
        order = by_id[np.lexsort((-dates[by_id], -values[by_id]))[:count]]
        return some[order], values[order]

    return (
        one_of_each_group(index, best, np.ones(index.size, bool), count) if count else (rows[:0], scores[:0])
    )
