"""Finding keys of our kinds that should not exist."""

from collections.abc import Iterable, Sequence
from typing import Any

from streams.sinks.keys import Family, name_in

_SCANNED_AT_ONCE = 1_000


class Strays:
    def __init__(self, redis: Any, prefix: str, families: Sequence[Family]) -> None:
        self._redis, self.prefix = redis, prefix
        self._families = {kind: family for family in families for kind in family.kinds}

    def among(self, keys: Iterable[bytes], partitions: frozenset[int]) -> list[bytes]:
        named = ((key, name_in(key)) for key in keys if self._is_ours(key))
        return [key for key, name in named if self._families[name[0]].is_stray(name, partitions)]

    def scan(self, cursor: int, partitions: frozenset[int]) -> tuple[int | None, list[bytes]]:
        """One step. The next cursor is None when all of Redis has been seen."""
        cursor, found = self._redis.scan(cursor, f"{self.prefix}:*", _SCANNED_AT_ONCE)
        return cursor or None, self.among(found, partitions)

    def has_any_key(self) -> bool:
        """Whether Redis holds a key of our kinds, wanted or not."""
        return any(map(self._is_ours, self._redis.scan_iter(f"{self.prefix}:*", _SCANNED_AT_ONCE)))

    def _is_ours(self, key: bytes) -> bool:
        return key.count(b":") > 1 and name_in(key)[0] in self._families
