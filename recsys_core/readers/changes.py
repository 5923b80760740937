"""What readers send to the counters. It is always the new minus the old, so that all can be undone."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from msgspec import Struct

from recsys_core import kernels
from recsys_core.catalogue.partitions import LEADING_PARTITION, PARTITIONS, partition_of_item
from recsys_core.kernels.shapes import READ, Array
from recsys_core.readers.observations import ManyObservations

# An item is read together with those up to this many steps away on a reader's trail; nearer counts more.
WINDOW = 12
# A negative distance takes the pair back.
PAIR = np.dtype([("item", "<u8"), ("other", "<u8"), ("at", "<f8"), ("distance", "i1")])

# The panel is a sample of the readers with two reads or more, whose trails every worker has. Its size is
# bounded, so the readers themselves stay divided.
PANEL_READERS, PANEL_READS = 20_000, 400
# Changes when the counters come to hold something else, and so must count every reader again.
COUNTING = 1

_MOST_IN_A_MESSAGE, _TRAILS_IN_A_MESSAGE = 16_000, 50  # which keeps it under Kafka's usual limit of 1 MiB


class Change(Struct, frozen=True, array_like=True):
    generation: int


class CountChanges(Change, frozen=True, tag="counts"):
    partition: int
    counts: bytes = b""  # of COUNT
    pairs: bytes = b""  # of PAIR


class TrailChanges(Change, frozen=True, tag="trails"):
    partition: int
    trails: list[tuple[int, bytes]]  # a reader's panel key and READs; none for one who has left the panel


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
    returning: int = 0  # readers with two reads or more

    partition = LEADING_PARTITION


def differences(old: ManyObservations, new: ManyObservations) -> tuple[Array, Array]:
    """The COUNTs and PAIRs that turn what was counted of the old into the new."""
    steps = kernels.readers.changed_steps(*old.trails(), *new.trails(), WINDOW)
    return kernels.readers.changed_counts(*old, *new), pairs_in(steps)


def count_changes(generation: int, old: ManyObservations, new: ManyObservations) -> Iterator[CountChanges]:
    counts, pairs = differences(old, new)
    yield from (CountChanges(generation, partition, counts=some) for partition, some in _by_partition(counts))
    yield from pair_changes(generation, pairs)


def panel_key(reader_hash: bytes) -> int:
    return int.from_bytes(reader_hash[-7:])


def panel_limit(returning: int) -> int:
    """Readers whose key is below this are in the panel."""
    return (PANEL_READERS << 56) // max(returning, PANEL_READERS)


def packed_trails(observations: ManyObservations) -> list[bytes]:
    """Each reader's READs, or none for a single one, which links nothing."""
    rows, bounds = observations.trails()
    whole = rows[["item", "at", "outcome"]].astype(READ).tobytes()
    spans = pairwise((bounds * READ.itemsize).tolist())
    return [whole[start:end] if end - start > READ.itemsize else b"" for start, end in spans]


def trail_changes(generation: int, trails: list[tuple[int, bytes]]) -> Iterator[TrailChanges]:
    by_partition = defaultdict(list)
    for key, trail in trails:
        by_partition[key % PARTITIONS].append((key, trail[-PANEL_READS * READ.itemsize :]))
    for partition, some in by_partition.items():
        for start in range(0, len(some), _TRAILS_IN_A_MESSAGE):
            yield TrailChanges(generation, partition, some[start : start + _TRAILS_IN_A_MESSAGE])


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
