"""What the Redis outlet needs of a family of keys."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import msgspec


class Value(NamedTuple):
    json: bytes
    expires_at: float | None = None


Values = dict[bytes, Value | None]  # None for a key that should not exist
Name = tuple[str, ...]  # the parts of a key after the prefix


class Keys(Protocol):
    kinds: tuple[str, ...]
    """The parts that follow the prefix."""
    durable: bool
    """Whether it remembers across a restart which keys are outdated."""

    def is_stray(self, key: bytes, parts: frozenset[int]) -> bool:
        """Whether a key of its kinds is in these parts, and should not exist. Ask under the state's lock."""

    def outdate_all(self, parts: frozenset[int]) -> Iterator[None]:
        """Queue every key that should exist in these parts, in short steps."""

    def expected(self, parts: frozenset[int]) -> Iterator[Sequence[Name]]:
        """The keys that should exist in these parts, a few hundred at a time, and never none."""

    def restore(self, missing: Sequence[Name]) -> int:
        """Queue those that should still exist and are not on their way, and return how many that is."""

    def take(self, parts: frozenset[int]) -> Values:
        """Some outdated keys with their present values. Those of other parts are dropped."""

    def settle(self, delivered: bool) -> None:
        """Hear whether the keys last taken were written."""

    def waiting(self) -> int: ...


def key(*parts: str) -> bytes:
    return ":".join(parts).encode()


def name_in(key: bytes) -> tuple[str, str, str]:
    """The kind, context and id of a key that was found in Redis. Only an id can have colons."""
    _, kind, context, id, *_ = *key.decode(errors="replace").split(":", 3), "", ""
    return kind, context, id


def scored_list(entries: Iterable[tuple[str, float]], expires_at: float | None = None) -> Value:
    return Value(msgspec.json.encode([{"id": id, "score": score} for id, score in entries]), expires_at)
