"""What readers send to the counters. It is always the new minus the old, so that all can be undone."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from msgspec import Struct

from recsys_core import kernels
from recsys_core.catalogue.partitions import LEADING_PARTITION, PARTITIONS, partition_of_item
from recsys_core.kernels.shapes import Array
from recsys_core.readers.observations import ManyObservations

# An item is read together with those up to this many steps away on a reader's trail; nearer counts more.
WINDOW = 12
# A negative distance takes the pair back.
PAIR = np.dtype([("item", "<u8"), ("other", "<u8"), ("at", "<f8"), ("distance", "i1")])

_MOST_IN_A_MESSAGE = 16_000  # which keeps it under Kafka's usual limit of 1 MiB


class Change(Struct, frozen=True, array_like=True):
    generation: int


class CountChanges(Change, frozen=True, tag="counts"):
    partition: int
    counts: bytes = b""  # of COUNT
    pairs: bytes = b""  # of PAIR


class VoteChange(Change, frozen=True, tag="votes"):
    item: str
    label: str  # folded
    anonymous: bool
    net: int

    @property
    def partition(self) -> int:
        return partition_of_item(self.item)


class TotalsChange(Change, frozen=True, tag="totals"):
    readers: int
    overruled: int
    newest_feedback: float

    partition = LEADING_PARTITION


def count_changes(generation: int, old: ManyObservations, new: ManyObservations) -> Iterator[CountChanges]:
    for partition, counts in _by_partition(kernels.readers.changed_counts(*old, *new)):
        yield CountChanges(generation, partition, counts=counts)
    steps = kernels.readers.changed_steps(*old.trails(), *new.trails(), WINDOW)
    yield from pair_changes(generation, pairs_in(steps))


def pair_changes(generation: int, pairs: Array) -> Iterator[CountChanges]:
    return (CountChanges(generation, partition, pairs=some) for partition, some in _by_partition(pairs))


def pairs_in(steps: Array) -> Array:
    """In both directions."""
    reach = np.abs(steps["reach"]).astype(np.intp)
    later = np.repeat(np.arange(len(steps)), reach)
    distance = np.arange(1, len(later) + 1) - np.repeat(reach.cumsum() - reach, reach)
    pairs = np.empty((2, len(later)), PAIR)
    pairs["item"] = steps["item"][np.stack([later, later - distance])]
    pairs["other"], pairs["at"] = pairs["item"][::-1], steps["at"][later]
    pairs["distance"] = np.sign(steps["reach"][later]) * distance
    return pairs.ravel()


def _by_partition(rows: Array) -> Iterator[tuple[int, bytes]]:
    partitions = (rows["item"] % PARTITIONS).astype(np.uint8)
    rows = rows.take(partitions.argsort(kind="stable"))
    for partition, (start, end) in enumerate(pairwise([0, *np.bincount(partitions).cumsum().tolist()])):
        for first in range(start, end, _MOST_IN_A_MESSAGE):
            yield partition, rows[first : min(end, first + _MOST_IN_A_MESSAGE)].tobytes()
