"""What the store holds besides items and lists."""

from enum import IntEnum
from typing import Literal, NamedTuple

from msgspec import Struct

LOCAL_PARTITION = -1  # in the stamp of an event that never was on Kafka

MarkKind = Literal["similar", "tagged", "item"]


class Envelope(Struct, frozen=True):
    """An event's bytes as they came, and where from."""

    raw: bytes
    origin: str
    file_time: float | None = None  # set for an import, where it stands in for a missing `at`
    fault: str | None = None  # why an importer could make no event of it
    source: str | None = None  # the export or folder, for `import --sync`


class Logged(Struct, frozen=True):
    envelope: Envelope
    arrival: float
    partition: int
    offset: int


class Reject(Struct, frozen=True):
    raw: bytes
    origin: str
    reason: str
    at: float


class Urgency(IntEnum):
    USUAL = 0
    LEAVES_A_CONTEXT = 1
    TAKEDOWN = 2


class Job(Struct, frozen=True, array_like=True):
    """Why an item is due for upkeep, as far as that decides its turn."""

    urgency: Urgency
    dated: float  # the time that the change speaks of
    sent: float
    bulk: bool  # from an import, or a change of settings


class Mark(NamedTuple):
    """A key that those who read our lists hold in an outdated form."""

    kind: MarkKind
    context: str
    id: str


class Sweep(Struct, frozen=True):
    """How far a pass over all rows has come.

    `reweigh` renews keywords, and is followed by `relist`. `fill` makes only the lists that are missing.
    """

    phase: Literal["reweigh", "relist", "fill"]
    row: int = 0


class Pairing(Struct, frozen=True):
    """Steps wait in parcels `start` to `end`. Those before `until` are merged up to the item `after`."""

    start: int = 0
    until: int = 0
    end: int = 0
    after: int = -1


class Activity(Struct, frozen=True, array_like=True):
    """The times of a reader's oldest action and of their latest deed, and when the first action arrived."""

    oldest: float
    latest: float
    first_arrival: float = 0.0


class Jump(Struct, frozen=True, array_like=True):
    """A gap between two readings of the wall clock. It may be downtime, or a wrong clock."""

    start: float
    end: float
    since: float  # in seconds of running


class Readings(Struct, frozen=True):
    """What a store has seen of the wall clock."""

    wall: float = 0.0  # the latest
    running: float = 0.0  # seconds in all
    jumps: tuple[Jump, ...] = ()  # that retention does not count yet
    # After a step back: how far the store's time is ahead, where the clock landed, and at what `running`.
    ahead: float = 0.0
    back_to: float = 0.0
    back_since: float = 0.0


class Ballot(Struct, frozen=True, array_like=True):
    """Readers' votes on one label of one item."""

    ayes: int = 0
    noes: int = 0


class SharedVector(Struct, frozen=True, array_like=True, tag=0):
    id: str
    model: str
    text: bytes  # its digest
    vector: bytes | None


class Ignored(Struct, frozen=True):
    """What events carried in vain."""

    fields: dict[str, int] = {}
    embeddings: int = 0
