"""For each name, the rows that have it."""

from array import array
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray


class Members:
    def __init__(self) -> None:
        self._rows: dict[str, array[int]] = {}
        self._unshared: set[str] = set()  # the names whose array no copy has

    def copy(self) -> "Members":
        """It shares the arrays, and we copy each before we next change it."""
        copy = Members()
        copy._rows, self._unshared = self._rows.copy(), set()
        return copy

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def add(self, row: int, names: Iterable[str]) -> None:
        for name in names:
            self._writable(name).append(row)

    def remove(self, row: int, names: Iterable[str]) -> None:
        for name in names:
            rows = self._writable(name)
            del rows[int((self.of(name) == row).argmax())]
            if not rows:
                del self._rows[name]
                self._unshared.remove(name)

    def count(self, name: str) -> int:
        return len(self._rows.get(name, ()))

    def of(self, name: str) -> NDArray[np.int32]:
        """A copy: an array that is lent out could not grow."""
        return np.frombuffer(self._rows.get(name, b""), np.int32).copy()

    def _writable(self, name: str) -> "array[int]":
        if name not in self._unshared:
            self._rows[name] = array("i", self._rows.get(name, ()))
            self._unshared.add(name)
        return self._rows[name]
