"""The streams that join the processors. Each is a queue in the local log, or a Kafka topic.

content ──────────────────────────────────────────> Content ──> (Redis)
feedback ──> Router ── readers ──> Readers ── counters ──> Counters ──> statistics

Readers also writes to its own stream, to move a history to another partition.
"""

from dataclasses import dataclass
from typing import Any

from msgspec import Struct

from recsys_core.catalogue.incoming import Logged, Reject
from recsys_core.catalogue.partitions import LEADING_PARTITION
from recsys_core.counters.rejects import ForgetAll, ForgetExpired, ForgetReader
from recsys_core.readers.changes import CountChanges, TotalsChange, TrailChanges, VoteChange
from recsys_core.readers.messages import Erasure, ReaderMessage
from schemas.limits import MIB


class Voted(Struct, frozen=True, array_like=True, tag="voted"):
    """The votes on this item's labels have changed."""

    item: str


class IgnoredFields(Struct, frozen=True, array_like=True, tag="ignored"):
    counts: dict[str, int]

    partition = LEADING_PARTITION


class Broadcast(Struct, frozen=True, array_like=True):
    """For every worker. A later one with the same key replaces it, and None deletes."""

    key: str
    value: bytes | None
    partition: int = LEADING_PARTITION


class Gap(Struct, frozen=True):
    """Stands in a batch for records that Kafka no longer has."""

    origin: str
    reason: str = ""  # none if a replay makes up for them
    deleted: int = 0  # how many offsets were deleted before we read them
    mark: str = ""  # tells it from an earlier one that reads the same


@dataclass(frozen=True, eq=False)
class Stream:
    name: str
    message: Any
    # A batch takes all that waits, up to these limits. So batches grow with the load, and then cost less.
    batch_bytes: int = 2 * MIB
    batch_messages: int = 50_000

    def is_full(self, messages: int, size: int) -> bool:
        return messages >= self.batch_messages or size >= self.batch_bytes


CounterMessage = (
    CountChanges
    | TrailChanges
    | VoteChange
    | TotalsChange
    | IgnoredFields
    | Reject
    | ForgetReader
    | ForgetExpired
    | ForgetAll
)

CONTENT = Stream("content", Logged | Voted, batch_messages=500)
FEEDBACK = Stream("feedback", Logged, batch_messages=5_000)
READERS = Stream("readers", ReaderMessage, batch_bytes=6 * MIB)
COUNTERS = Stream("counters", CounterMessage, batch_bytes=32 * MIB)
# These only go to Kafka.
FEATURES = Stream("features", Broadcast, batch_bytes=8 * MIB)
ERASES = Stream("erases", Erasure)  # to the content topic, which outlasts the feedback topic and any backup
DEAD = Stream("dead", Reject)

Outputs = dict[Stream, list[Any]]
