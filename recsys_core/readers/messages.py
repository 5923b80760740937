"""What the readers' processor is sent. Each message belongs to one partition."""

import time

from msgspec import Struct

from recsys_core.catalogue.partitions import PARTITIONS, partition_of_reader
from recsys_core.catalogue.record import Stamp
from recsys_core.readers.history import Arrived, Interaction, hash_of
from recsys_core.times.clock import Correction
from schemas.reader_events import Erase


class _AboutAReader(Struct, frozen=True, array_like=True, gc=False):
    reader_hash: bytes

    @property
    def partition(self) -> int:
        return partition_of_reader(self.reader_hash)


class Arrival(_AboutAReader, frozen=True, tag=0):
    reader: str
    interaction: Interaction
    arrival: float


class Erasure(_AboutAReader, frozen=True, tag=1):
    at: float
    arrival: float
    by_name: bool = False  # one by hash is a copy or comes from an export, so its time is exact
    is_copied: bool = False  # whether the content topic has it


class Transfer(_AboutAReader, frozen=True, tag=2):
    """A page of a reader's history from another store."""

    reader: str
    key: int
    languages: tuple[str, ...]
    page: list[Arrived]


class EarlyEvent(_AboutAReader, frozen=True, tag=3):
    """Another store's memory of an event from a fast clock."""

    key: bytes
    first: Stamp
    latest_stated: float


class Recount(Struct, frozen=True, array_like=True, tag=4):
    """Look at every reader again. Under a new generation, the counters start from nothing."""

    partition: int
    generation: int
    correction: Correction | None = None


ReaderMessage = Arrival | Erasure | Transfer | EarlyEvent | Recount


def recount_all(generation: int, correction: Correction | None = None) -> list[Recount]:
    return [Recount(partition, generation, correction) for partition in range(PARTITIONS)]


def generation_after(current: int) -> int:
    """For a recount that must be a new one, although others may be under way."""
    return max(current + 1, int(time.time()))


def erasure_of(event: Erase, at: float, arrival: float, is_copied: bool = False) -> Erasure:
    reader_hash = bytes.fromhex(event.reader_hash or "") if event.reader is None else hash_of(event.reader)
    return Erasure(reader_hash, at, arrival, event.reader is not None, is_copied)
