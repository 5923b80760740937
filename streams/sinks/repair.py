"""Looks in the background for keys that Redis evicted or someone deleted, and queues them again."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from streams.processors.feeds import Name
from streams.sinks.keys import Family, key
from streams.sinks.redis_server import RedisServer

_KEYS_PER_SECOND = 2_000
_INFO_SECONDS = 1
_REST_SECONDS, _LONGEST_REST_SECONDS = 3, 600  # between two passes
_REST_PER_SECOND_OF_WORK = 20  # before a pass in a hurry: a Redis shared with a cache evicts all the time
_FEW_KEYS = 10  # writing so many again in every pass is no burden


class Repair:
    """A pass asks for every key that should exist. It goes slowly, unless Redis has evicted something."""

    def __init__(self, server: RedisServer, prefix: str, families: Sequence[Family]) -> None:
        self._server, self._prefix, self._families = server, prefix, families
        self.info: Mapping[str, Any] = {}
        self.evicted_at = self._info_at = -math.inf
        self._pass: Iterator[tuple[Family, Sequence[Name]]] | None = None
        self._suspicious = self._hurried = False
        self._step_at = self._ended_at = time.monotonic()
        self._hurry_at = self._work_seconds = 0.0
        self._missing = 0  # in this pass
        self._losses = 0  # passes in a row that missed many keys

    def read_info(self, at_once: bool = False) -> None:
        if not at_once and time.monotonic() < self._info_at + _INFO_SECONDS:
            return
        before, info = self.info, self._server.info()
        self.info, self._info_at = info, time.monotonic()
        if info.get("evicted_keys", 0) > before.get("evicted_keys", math.inf):
            self.evicted_at, self._suspicious = self._info_at, True
        if self._losses and (limit := info.get("maxmemory")) is not None:
            was_raised = (limit or math.inf) > (before.get("maxmemory") or math.inf)
            if was_raised or info.get("used_memory", limit) < (limit or math.inf) / 2:
                self._losses = 0

    def warnings(self) -> list[str]:
        warnings = []
        if (policy := self.info.get("maxmemory_policy", "noeviction")) != "noeviction":
            warnings.append(
                f"its maxmemory-policy is {policy}, so it may evict our keys; set it to noeviction"
            )
        if self._losses > 1:
            warnings.append(
                "keys keep disappearing, as when it is too small and evicts them, so we write them again "
                "less and less often; give it more memory"
            )
        return warnings

    def step(self, partitions: frozenset[int]) -> bool:
        """Return whether there is more to do at once."""
        start = time.monotonic()
        if self._suspicious and not (self._hurried or self._losses) and start > self._hurry_at:
            self._begin(partitions, hurried=True)
        elif not self._pass and start > self._ended_at + self._rest():
            self._begin(partitions, hurried=False)
        missing_before = self._missing
        # Our caller comes at least once a second. Time that passed beyond that is not made up for.
        self._step_at = max(self._step_at, start - 1)
        while self._pass and (self._hurried or self._step_at < start):
            if not (batch := next(self._pass, None)):
                self._end()
                break
            family, names = batch
            exist = self._server.exist([key(self._prefix, name) for name in names])
            self._missing += family.restore([n for n, found in zip(names, exist, strict=True) if not found])
            if self._hurried:
                self._work_seconds += time.monotonic() - start
                return True  # live changes go out between the steps
            self._step_at += len(names) / _KEYS_PER_SECOND
        return self._missing > missing_before

    def _begin(self, partitions: frozenset[int], hurried: bool) -> None:
        self._pass = ((family, names) for family in self._families for names in family.expected(partitions))
        self._suspicious, self._hurried = False, hurried
        self._missing, self._work_seconds = 0, 0.0

    def _end(self) -> None:
        self._ended_at = time.monotonic()
        self._hurry_at = self._ended_at + _REST_PER_SECOND_OF_WORK * self._work_seconds
        self._losses = min(self._losses + 1, 10) if self._missing > _FEW_KEYS else 0
        self._pass, self._hurried = None, False

    def _rest(self) -> float:
        """In a Redis that is too small, each key that we write evicts another."""
        return float(min(_REST_SECONDS * 2**self._losses, _LONGEST_REST_SECONDS))
