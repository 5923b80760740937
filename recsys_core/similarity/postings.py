"""Inverted postings: for each term, the rows that have it and with what weight."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recsys_core.similarity.arrays import Values
from recsys_core.text.terms import Hashes, Terms
from recsys_core.text.vectors import Vector

# Small segments merge at once, larger ones with their like, and the largest never, so no merge takes long.
_SMALL, _LARGEST = 2_048, 2_000_000


@dataclass
class _Segment:
    """Postings sorted by term. Those of a removed row stay, at weight 0, until the next merge."""

    terms: Hashes
    rows: NDArray[np.int32]
    weights: Vector
    members: set[int]
    removed: int = 0


class Postings:
    def __init__(self) -> None:
        self._segments: list[_Segment] = []

    def add(self, terms_by_row: Mapping[int, Terms]) -> None:
        added = {row: terms for row, terms in terms_by_row.items() if len(terms)}
        if not added:
            return
        merging = [
            _Segment(
                np.concatenate([terms.hashes for terms in added.values()]),
                np.repeat(np.fromiter(added, np.int32), [len(terms) for terms in added.values()]),
                np.concatenate([terms.weights for terms in added.values()]),
                set(added),
            )
        ]
        size = len(merging[0].terms)
        while self._segments and (last := len(self._segments[-1].terms)) <= max(_SMALL, 4 * size):
            if size + last > _LARGEST:
                break
            size += last
            merging.append(self._segments.pop())
        self._segments.append(_merged(merging))

    def remove(self, row: int) -> None:
        for position, segment in enumerate(self._segments):
            if row in segment.members:
                segment.weights[segment.rows == row] = 0
                segment.members.remove(row)
                segment.removed += 1
                if not segment.members:
                    del self._segments[position]
                elif segment.removed > len(segment.members):
                    self._segments[position] = _merged([segment])
                return

    def dot(self, query: Terms, size: int) -> Values:
        """The query's dot product with each of the first `size` rows."""
        totals, weights = np.zeros(size), query.weights.astype(np.float64)
        for segment in self._segments if len(query) else ():
            hits, lengths = query.places_in(segment.terms)
            if len(hits):
                totals += np.bincount(
                    segment.rows[hits], segment.weights[hits] * weights.repeat(lengths), size
                )
        return totals


def _merged(segments: list[_Segment]) -> _Segment:
    terms = np.concatenate([segment.terms for segment in segments])
    rows = np.concatenate([segment.rows for segment in segments])
    weights = np.concatenate([segment.weights for segment in segments])
    order = terms.argsort(kind="stable")  # finds the sorted runs and merges them
    order = order[weights[order] != 0]
    members = set[int]().union(*(segment.members for segment in segments))
    return _Segment(terms[order], rows[order], weights[order], members)
