"""For each name, the rows that have it."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray


class Members:
    def __init__(self) -> None:
        self._rows: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def add(self, row: int, names: Iterable[str]) -> None:
        for name in names:
            self._rows[name].append(row)

    def remove(self, row: int, names: Iterable[str]) -> None:
        for name in names:
            rows = self._rows[name]
            del rows[int((self.of(name) == row).argmax())]
            if not rows:
                del self._rows[name]

    def count(self, name: str) -> int:
        return len(self._rows.get(name, ()))

    def of(self, name: str) -> NDArray[np.int32]:
        """A copy: an array that is lent out could not grow."""
        return np.frombuffer(self._rows.get(name, b""), np.int32).copy()
