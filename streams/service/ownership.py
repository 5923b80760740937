"""The partitions of the readers that this worker has, and how it tells the others."""

import time
from collections.abc import Callable, Sequence

from msgspec import msgpack

from recsys_core.readers.messages import ReaderMessage
from recsys_core.readers.store import ReaderStore
from recsys_core.store.tables import Cell, Transaction
from streams.processors.broadcasts import OWNER, Owner
from streams.processors.readers import Readers, Surroundings
from streams.runtime.topology import FEATURES, Broadcast, Gap, Outputs


class Ownership:
    """The readers' group changes it, and any thread may read it."""

    def __init__(self, as_owner: Callable[[int], Owner], on_change: Callable[[frozenset[int]], None]) -> None:
        self.as_owner, self._on_change = as_owner, on_change
        self.epochs: dict[int, int] = {}  # by partition
        # They stay when a partition is lost, so that reads go on while Kafka is away.
        self.stores: dict[int, ReaderStore] = {}

    def gain(self, partition: int, epoch: int, store: ReaderStore) -> None:
        self.stores[partition] = store
        self._replace(self.epochs | {partition: epoch})

    def lose(self, partition: int) -> None:
        self._replace({number: epoch for number, epoch in self.epochs.items() if number != partition})

    def _replace(self, epochs: dict[int, int]) -> None:
        self._on_change(frozenset(epochs))
        self.epochs = epochs


class OwnedReaders(Readers):
    """Its first commit raises the partition's epoch, which fences the last owner out of Redis."""

    def __init__(
        self, ownership: Ownership, around: Surroundings, partition: int, transaction: Transaction
    ) -> None:
        super().__init__(transaction, around, partition)
        self._ownership, self._epoch = ownership, Cell(transaction, "epoch", int, 0)

    def is_due(self) -> bool:
        return self._is_unclaimed() or super().is_due()

    def process(self, messages: Sequence[ReaderMessage | Gap]) -> Outputs:
        outputs = super().process(messages)
        if self._is_unclaimed():
            # The clock keeps it rising even if the changelog is lost.
            self._epoch.value = max(self._epoch.value + 1, int(time.time() * 1000))
            owner = self._ownership.as_owner(self._partition)
            outputs[FEATURES] = [Broadcast(f"{OWNER}{self._partition}", msgpack.encode(owner))]
        return outputs

    def committed(self) -> None:
        if self._is_unclaimed():
            self._ownership.gain(self._partition, self._epoch.value, ReaderStore(self.transaction.database))
        super().committed()

    def _is_unclaimed(self) -> bool:
        return self._partition not in self._ownership.epochs
