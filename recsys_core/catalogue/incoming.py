"""Events as they come in, and the checks that tell the good from the rejected."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache

from msgspec import Struct, msgpack

from recsys_core.catalogue.features import digest
from recsys_core.catalogue.partitions import LEADING_PARTITION
from schemas import limits
from schemas.errors import excerpt
from schemas.events import EVENT_TYPES, Edit, Event, Publish
from schemas.parsing import BadEventError, parse_event
from schemas.reader_events import Erase, Feedback, Profile, Tag, is_anonymous
from schemas.settings import Settings

LOCAL_PARTITION = -1  # in the stamp of an event that never was on Kafka

_KEPT_OF_OVERSIZED = 64 * 1024
_IGNORED_NAMES, _IGNORED_NAME_CHARS = 200, 100


class Envelope(Struct, frozen=True, gc=False):
    """An event's bytes as they came, and where from."""

    raw: bytes
    origin: str
    file_time: float | None = None  # set for an import, where it stands in for a missing `at`
    fault: str | None = None  # why an importer could make no event of it
    source: str | None = None  # the export or folder, for `import --sync`


class Logged(Struct, frozen=True, array_like=True, gc=False, tag="event"):
    envelope: Envelope
    arrival: float
    partition: int
    offset: int


class Reject(Struct, frozen=True, array_like=True, tag="reject"):
    raw: bytes
    origin: str
    reason: str
    at: float
    id: bytes  # the same on each worker that rejects the same record
    is_dead_letter: bool = False  # whether the dead topic has it already

    partition = LEADING_PARTITION


def reject(logged: Logged, reason: str, now: float) -> Reject:
    raw, origin = logged.envelope.raw, logged.envelope.origin
    when = (logged.arrival, logged.offset) if logged.partition == LOCAL_PARTITION else ()
    kept = raw if len(raw) <= limits.EVENT_BYTES else raw[:_KEPT_OF_OVERSIZED]
    return Reject(kept, origin, reason, now, digest((origin, kept, *when)))


class EventParser:
    """An event is parsed on its way into the log, and again on its way out. An import can spare one."""

    def __init__(self) -> None:
        self._parse: Callable[[bytes], Event] = parse_event

    def __call__(self, raw: bytes) -> Event:
        return self._parse(raw)

    @contextmanager
    def remembering(self, events: int) -> Iterator[None]:
        # Twice as many, since live events may come in between.
        self._parse = lru_cache(2 * events)(parse_event)
        try:
            yield
        finally:
            self._parse = parse_event


class Screen:
    """It changes no store. The first vector that it meets sets the length of all, unless one is given."""

    def __init__(
        self,
        settings: Settings,
        kinds: Collection[str] = tuple(EVENT_TYPES),
        vector_length: int = 0,
        parse: Callable[[bytes], Event] = parse_event,
    ) -> None:
        self._settings, self._kinds, self.vector_length, self._parse = settings, kinds, vector_length, parse

    def event_in(self, envelope: Envelope) -> Event:
        """Raises BadEventError."""
        if envelope.fault:
            raise BadEventError(envelope.fault)
        event, settings = self._parse(envelope.raw), self._settings
        if event.event not in self._kinds and not (isinstance(event, Erase) and event.reader_hash):
            raise BadEventError(f"event: this topic takes {', '.join(self._kinds)}; not {event.event!r}")
        if isinstance(event, Feedback):
            if event.action not in (actions := settings.feedback.actions):
                raise BadEventError(
                    f"action: must be one of {', '.join(actions)}; not {excerpt(event.action)}"
                )
        elif isinstance(event, Tag) and is_anonymous(event.reader) and not settings.tags.anonymous_votes:
            raise BadEventError(
                "reader: is anonymous, and may vote only with the setting tags.anonymous_votes"
            )
        elif (
            isinstance(event, Profile)
            and len(msgpack.encode([event.interests, event.signals])) > limits.PROFILE_BYTES
        ):
            raise BadEventError(
                f"a profile may have {limits.PROFILE_BYTES // 1024} KiB of interests and signals"
            )
        elif isinstance(event, Publish | Edit) and settings.embedding.supplied:
            self._check_vector(event.embedding or [])
        return event

    def _check_vector(self, chunks: list[list[float]]) -> None:
        if any(map(any, chunks)):
            self.vector_length = self.vector_length or len(chunks[0])
            if len(chunks[0]) != self.vector_length:
                raise BadEventError(
                    f"embedding: has {len(chunks[0])} numbers, and the vectors of this store have "
                    f"{self.vector_length}"
                )


def with_ignored(counts: Mapping[str, int], more: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Add to the counts of unknown fields, of which only so many are told apart."""
    total = Counter(counts)
    for name, count in more:
        name = name[:_IGNORED_NAME_CHARS]
        total[name if name in total or len(total) < _IGNORED_NAMES else "(others)"] += count
    return dict(total)
