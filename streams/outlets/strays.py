"""Finding keys of our kinds that should not exist."""

from collections.abc import Sequence
from typing import Any

from recsys_core.pipeline.state import State
from streams.outlets.keys import Keys

_SCANNED_AT_ONCE = 1_000


def strays_among(
    state: State, families: Sequence[Keys], parts: frozenset[int], keys: Sequence[bytes]
) -> list[bytes]:
    strays = []
    for family in families:
        starts = _starts(state, [family])
        with state.reading():
            strays += [key for key in keys if key.startswith(starts) and family.is_stray(key, parts)]
    return strays


def scan_for_strays(
    state: State, redis: Any, families: Sequence[Keys], parts: frozenset[int], cursor: int
) -> tuple[int | None, list[bytes]]:
    """One step of a scan. The next cursor is None when all of Redis has been seen."""
    cursor, found = redis.scan(cursor, f"{state.settings.prefix}:*", _SCANNED_AT_ONCE)
    return cursor or None, strays_among(state, families, parts, found)


def has_any_key(state: State, redis: Any, families: Sequence[Keys]) -> bool:
    """Whether Redis holds a key of our kinds, wanted or not."""
    starts = _starts(state, families)
    return any(
        key.startswith(starts) for key in redis.scan_iter(f"{state.settings.prefix}:*", _SCANNED_AT_ONCE)
    )


def _starts(state: State, families: Sequence[Keys]) -> tuple[bytes, ...]:
    return tuple(f"{state.settings.prefix}:{kind}:".encode() for family in families for kind in family.kinds)
