"""The rows' names as numbers, for kernels that compare them. A row gets its numbers when first asked for."""

import threading
from collections.abc import Callable, Mapping
from itertools import accumulate, islice

import numpy as np

from recsys_core.catalogue.features import Features
from recsys_core.kernels.shapes import Array
from recsys_core.similarity.arrays import Rows, with_room

# How many names of each kind a row keeps, and the column in which each kind starts.
WIDTHS = {"type": 1, "language": 1, "collections": 3, "categories": 7, "labels": 36}
COLUMNS = np.array([0, *accumulate(WIDTHS.values())])


class NameNumbers:
    """Any thread may call it. The numbers differ by worker, and mean nothing but equality."""

    def __init__(self) -> None:
        self.numbers: dict[tuple[str, str], int] = {}  # by kind and name, from 1
        self._table, self._revisions = np.zeros((0, COLUMNS[-1]), np.int32), np.zeros(0, np.int64)
        self._counts = (-1, np.zeros(1, np.intp))
        self._lock = threading.Lock()

    def forget_removed(self) -> None:
        vars(self).update(vars(NameNumbers()))

    def of(self, rows: Rows, revisions: Array, traits: Mapping[int, Features]) -> Array:
        """A line for each row, with 0 where it has no more names."""
        with self._lock:
            self._table = with_room(self._table, len(revisions))
            self._revisions = with_room(self._revisions, len(revisions))
            if len(outdated := rows[self._revisions[rows] != revisions[rows]]):
                outdated = np.unique(outdated)
                self._table[outdated] = [self._line(traits[row]) for row in outdated.tolist()]
                self._revisions[outdated] = revisions[outdated]
            return self._table.take(rows, axis=0)

    def counts(self, revision: int, count: Callable[[str, str], int]) -> Array:
        """How many rows have each number's name."""
        with self._lock:
            known, counts = self._counts
            start = len(counts) if known == revision else 1
            if (
                added := [count(*name) for name in islice(self.numbers, start - 1, None)]
                if start <= len(self.numbers)
                else []
            ):
                self._counts = revision, np.append(counts[:start], added)
            return self._counts[1]

    def _line(self, features: Features) -> list[int]:
        numbers, line = self.numbers, []
        for kind, width in WIDTHS.items():
            value = getattr(features, kind) or ()
            names = (value,) if isinstance(value, str) else value[:width]
            line += [numbers.setdefault((kind, name), len(numbers) + 1) for name in names]
            line += [0] * (width - len(names))
        return line
