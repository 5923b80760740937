"""Takedowns and erases that lost to a later event, so that `status` can tell of them."""

from recsys_core.store.database import Cell

_KEPT = 1_000


class Overruled:
    def __init__(self, names: Cell[list[str]]) -> None:
        self._names = names

    @property
    def names(self) -> list[str]:
        """The latest first."""
        return self._names.value

    def set(self, name: str, overruled: bool) -> None:
        if overruled != (name in self.names):
            others = [other for other in self.names if other != name]
            self._names.value = [name, *others][:_KEPT] if overruled else others
