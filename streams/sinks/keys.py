"""What the Redis sink needs of the keys that it writes."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import msgspec

from streams.processors.feeds import Name


class Value(NamedTuple):
    json: bytes
    expires_at: float | None = None


Values = dict[bytes, Value | None]  # None for a key that should not exist


class Queue(Protocol):
    """Keys that are outdated."""

    def take(self, partitions: frozenset[int]) -> Values:
        """Some of them with their present values. Those of other partitions are dropped."""

    def delivered(self) -> None:
        """The keys last taken were written. Until then they stay in the queue."""

    def waiting(self) -> int:
        """Any thread may ask."""


class Family(Queue, Protocol):
    kinds: tuple[str, ...]

    def is_stray(self, name: Name, partitions: frozenset[int]) -> bool:
        """Whether a key of its kinds is in these partitions, and should not exist."""

    def outdate_all(self, partitions: frozenset[int]) -> Iterator[None]:
        """Queue every key that should exist, in short steps."""

    def expected(self, partitions: frozenset[int]) -> Iterator[Sequence[Name]]:
        """The keys that should exist, a few hundred at a time, and never none."""

    def restore(self, missing: Sequence[Name]) -> int:
        """Queue those that should still exist and are not on their way, and return how many that is."""


def key(prefix: str, name: Name) -> bytes:
    return ":".join((prefix, *name) if name[1] else (prefix, name[0])).encode()


def name_in(key: bytes) -> Name:
    """The kind, context and id of a key that was found in Redis. Only an id can have colons."""
    _, kind, context, id, *_ = *key.decode(errors="replace").split(":", 3), "", ""
    return kind, context, id


def scored_list(entries: Iterable[tuple[str, float]], expires_at: float | None = None) -> Value:
    return Value(msgspec.json.encode([{"id": id, "score": score} for id, score in entries]), expires_at)
