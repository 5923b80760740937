"""Readers whose new deeds wait to be counted."""

from recsys_core.pipeline.turns import Turns
from recsys_core.readers.history import Arrived
from recsys_core.store.feature_store import FeatureStore


class ReaderQueue:
    """Erased readers first. Then in turn the latest active and the longest waiting."""

    def __init__(self, store: FeatureStore) -> None:
        self._inbox, self._table = store.inbox, store.readers_due
        # How many batches of deeds each has in the inbox.
        self._parcels = Turns[str, int](self._table.items())
        self._urgent: set[str] = set()

    def __len__(self) -> int:
        return len(self._parcels)

    def add(self, reader: str, deeds: list[Arrived], urgent: bool = False) -> None:
        parcels = self._parcels.get(reader, 0)
        if deeds:
            self._inbox[reader, parcels] = deeds
        self._parcels[reader] = self._table[reader] = parcels + bool(deeds)
        if urgent:
            self._urgent.add(reader)

    def waiting(self, reader: str) -> list[Arrived]:
        return [deed for n in range(self._parcels.get(reader, 0)) for deed in self._inbox[reader, n]]

    def take(self) -> tuple[str, list[Arrived]]:
        reader = self._urgent.pop() if self._urgent else self._parcels.next()
        deeds = self.waiting(reader)
        for n in range(self._parcels.pop(reader)):
            del self._inbox[reader, n]
        del self._table[reader]
        return reader, deeds
