"""The rejected events, numbered in the order in which they came."""

from recsys_core.readers.history import fingerprint
from recsys_core.store.entries import Reject
from recsys_core.store.feature_store import FeatureStore
from schemas.parsing import readers_named_in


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
        for reader in readers_named_in(reject.raw)[:1]:  # the pass that expires finds any others
            # Each links to the one before, so that one reader's rejects are found without reading all.
            if (previous := store.latest_reject.get(fingerprint(reader))) is not None:
                store.earlier_reject[number] = previous
            store.latest_reject[fingerprint(reader)] = number

    def of_reader(self, reader_hash: bytes) -> list[int]:
        numbers, number = [], self._store.latest_reject.get(reader_hash)
        while number is not None:
            numbers += [number] if self._store.rejects.get(number) else []
            number = self._store.earlier_reject.get(number)
        return numbers[::-1]

    def forget_reader(self, reader_hash: bytes) -> None:
        for number in self.of_reader(reader_hash):
            self.forget(number)

    def forget_all(self) -> None:
        for number in self.numbers:
            self.forget(number)
        self._store.earlier_reject.clear()
        self._store.rejects_start.value = self._store.rejects_end.value

    def forget(self, number: int) -> None:
        store = self._store
        if reject := store.rejects.get(number):
            del store.rejects[number]  # its link stays, since it may lead to others
            store.rejects_kept.value -= 1
            for reader in map(fingerprint, readers_named_in(reject.raw)[:1]):
                if store.latest_reject.get(reader) == number and not self.of_reader(reader):
                    del store.latest_reject[reader]
