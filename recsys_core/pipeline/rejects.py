"""The rejected events, numbered in the order in which they came."""

from recsys_core.readers.history import fingerprint
from recsys_core.store.entries import Reject
from recsys_core.store.feature_store import FeatureStore
from schemas.parsing import reader_named_in


class Rejects:
    def __init__(self, store: FeatureStore) -> None:
        self._store = store

    def __len__(self) -> int:
        return self._store.rejects_kept.value

    @property
    def numbers(self) -> range:
        """Those of erased readers are missing from the table."""
        return range(self._store.rejects_start.value, self._store.rejects_end.value)

    def add(self, reject: Reject) -> None:
        store, number = self._store, self._store.rejects_end.value
        store.rejects[number] = reject
        store.rejects_end.value += 1
        store.rejects_kept.value += 1
        if reader := reader_named_in(reject.raw):
            # Each links to the one before, so that one reader's rejects are found without reading all.
            if (previous := store.latest_reject.get(fingerprint(reader))) is not None:
                store.earlier_reject[number] = previous
            store.latest_reject[fingerprint(reader)] = number

    def of_reader(self, reader: str) -> list[int]:
        numbers, number = [], self._store.latest_reject.get(fingerprint(reader))
        while number is not None:
            numbers.append(number)
            number = self._store.earlier_reject.get(number)
        return numbers[::-1]

    def forget_reader(self, reader: str) -> None:
        for number in self.of_reader(reader):
            self._forget(number)

    def forget_all(self) -> None:
        for number in self.numbers:
            self._forget(number)
        self._store.rejects_start.value = self._store.rejects_end.value

    def _forget(self, number: int) -> None:
        store = self._store
        if reject := store.rejects.get(number):
            del store.rejects[number], store.earlier_reject[number]
            store.rejects_kept.value -= 1
            if reader := reader_named_in(reject.raw):
                del store.latest_reject[fingerprint(reader)]
