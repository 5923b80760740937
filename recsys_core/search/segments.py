"""Making and merging the segments of the search index. Sorting does all the work."""

from collections.abc import Mapping, Sequence

import numpy as np

from recsys_core.kernels.shapes import LEVEL_BITS, PLACE_AND_LEVEL_BITS, Array, Segment

MOST_ITEMS = 2 ** (PLACE_AND_LEVEL_BITS - LEVEL_BITS)


def segment_of(terms: Mapping[int, bytes]) -> Segment:
    """From the packed terms of each row."""
    places = np.arange(len(terms), dtype=np.uint16) << LEVEL_BITS
    entries = np.frombuffer(bytearray().join(terms.values()), np.uint64)
    entries |= places.repeat([len(packed) // 8 for packed in terms.values()])
    return _inverted(entries, np.fromiter(terms, np.int32))


def merged(segments: Sequence[Segment]) -> Segment:
    """Without the items that have changed or gone."""
    entries, taken = [], 0
    for keys, starts, postings, rows in segments:
        alive, old = rows >= 0, postings >> LEVEL_BITS
        places = (alive.cumsum() - 1 + taken).astype(np.uint16) << LEVEL_BITS
        moved = places.take(old) | (postings & (2**LEVEL_BITS - 1))
        entries.append((keys.repeat(np.diff(starts)) | moved)[alive.take(old)])
        taken += int(alive.sum())
    rows = np.concatenate([segment.rows for segment in segments])
    return _inverted(np.concatenate(entries), rows[rows >= 0])


def without_removed(segment: Segment) -> Segment:
    """It needs no sorting, and so is faster than a merge."""
    keys, starts, postings, rows = segment
    if (alive := rows >= 0).all():
        return segment
    kept = alive.repeat(2**LEVEL_BITS).take(postings)
    starts = (starts - np.flatnonzero(~kept).searchsorted(starts)).astype(np.int32)
    is_used = np.append(starts[:-1] < starts[1:], True)
    return Segment(keys[is_used[:-1]], starts[is_used], postings[kept], rows)


def items_in(segment: Segment) -> int:
    return int(np.count_nonzero(segment.rows >= 0))


def _inverted(entries: Array, rows: Array) -> Segment:
    entries.sort()
    postings = entries.astype(np.uint16)
    entries ^= postings
    is_bound = np.ones(len(entries) + 1, bool)
    np.not_equal(entries[1:], entries[:-1], out=is_bound[1:-1])
    starts = np.flatnonzero(is_bound)
    return Segment(entries[starts[:-1]], starts.astype(np.int32), postings, rows)
