"""What intake needs of a log."""

from collections.abc import Sequence
from typing import Protocol

from recsys_core.pipeline.intake import Batch
from recsys_core.store.entries import Envelope
from schemas.limits import MIB

# Small batches keep the store free for readers and upkeep.
BATCH_RECORDS = 500
BATCH_BYTES = 2 * MIB


def is_full(records: int, size: int) -> bool:
    return records >= BATCH_RECORDS or size >= BATCH_BYTES


class Log(Protocol):
    def append(self, keyed: Sequence[tuple[str, Envelope]]) -> dict[int, str]:
        """Return once the events are durable, with the position and reason of each that was refused."""

    def read(self, wait: float) -> Batch | None:
        """The records after those last read, waiting that many seconds for the first."""

    def release(self, batch: Batch) -> None:
        """Hear that the store has committed a batch."""

    def ends(self) -> dict[str, int]:
        """For each partition, the offset that the next record will get."""
