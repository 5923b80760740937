"""What the readers' processor is sent. Each message belongs to one partition."""

import time

from msgspec import Struct
from msgspec.structs import replace

from recsys_core.catalogue.partitions import PARTITIONS, partition_of_reader
from recsys_core.catalogue.record import Stamp
from recsys_core.readers.aliases import Aliases, EarlierId, Login, Span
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


class AliasArrival(_AboutAReader, frozen=True, tag=5):
    """For the partition of `was`."""

    was: str
    login: Login
    arrival: float


class AliasTransfer(_AboutAReader, frozen=True, tag=6):
    """An id's aliases from another store."""

    aliases: Aliases


class Linked(_AboutAReader, frozen=True, tag=7):
    """Tells a reader's partition which id an erase of theirs must reach too. None takes that back."""

    was_hash: bytes
    earlier: EarlierId | None


class Moved(_AboutAReader, frozen=True, tag=8):
    """An interaction from another id's partition, which has settled its time."""

    reader: str
    interaction: Interaction
    arrival: float


class Recall(_AboutAReader, frozen=True, tag=9):
    """Send back what came through this id and happened in this span."""

    was_hash: bytes
    span: Span
    stays: bool = False  # the alias has expired, so it becomes the reader's own instead
    steps: int = 0


ReaderMessage = (
    Arrival
    | Erasure
    | Transfer
    | EarlyEvent
    | Recount
    | AliasArrival
    | AliasTransfer
    | Linked
    | Moved
    | Recall
)


def moved_back(interaction: Interaction, arrival: float) -> Moved:
    """To the id that sent it."""
    first = interaction.was[0]
    return Moved(hash_of(first), first, replace(interaction, was=()), arrival)


def recount_all(generation: int, correction: Correction | None = None) -> list[Recount]:
    return [Recount(partition, generation, correction) for partition in range(PARTITIONS)]


def generation_after(current: int) -> int:
    """For a recount that must be a new one, although others may be under way."""
    return max(current + 1, int(time.time()))


def erasure_of(event: Erase, at: float, arrival: float, is_copied: bool = False) -> Erasure:
    reader_hash = bytes.fromhex(event.reader_hash or "") if event.reader is None else hash_of(event.reader)
    return Erasure(reader_hash, at, arrival, event.reader is not None, is_copied)
