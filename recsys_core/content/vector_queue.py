"""The items that are listed by their words, and wait for a vector."""

import heapq
from time import monotonic
from typing import NamedTuple, Self

from recsys_core.content.jobs import Job
from recsys_core.store.tables import Table

_LIVE, _BURST, _OLD = range(3)


class VectorJob(NamedTuple):
    """The least goes first: live changes, then bursts, then imports and old dates, each the newest first."""

    tier: int
    rank: float

    @classmethod
    def after(cls, job: Job, is_live: bool) -> Self:
        if job.lane == "old" and not is_live:
            return cls(_OLD, -(job.dated or 0.0))
        return cls(_LIVE if is_live else _BURST, -job.sent)

    @property
    def is_live(self) -> bool:
        return self.tier == _LIVE


class VectorQueue:
    """It lives in memory, and mirrors itself into the store."""

    def __init__(self, table: Table[str, VectorJob]) -> None:
        self._table = table
        self._jobs = dict(table.items())
        self._order = sorted((job, id) for id, job in self._jobs.items())  # a heap, with outdated entries
        self.backfill = sum(not job.is_live for job in self._jobs.values())  # how many are not live
        self.parked: dict[str, float] = {}  # since when each has waited for another worker

    def __len__(self) -> int:
        return len(self._jobs)

    def add(self, id: str, job: VectorJob) -> None:
        """For an item that is not in the queue."""
        self._jobs[id] = self._table[id] = job
        self.backfill += not job.is_live
        heapq.heappush(self._order, (job, id))

    def discard(self, id: str) -> VectorJob | None:
        if job := self._jobs.pop(id, None):
            del self._table[id]
            self.backfill -= not job.is_live
            self.parked.pop(id, None)
        return job

    def first(self) -> tuple[str, VectorJob] | None:
        """Of those that are not parked. It stays in the queue until it is discarded."""
        while self._order:
            job, id = self._order[0]
            if self._jobs.get(id) == job and id not in self.parked:
                return id, job
            heapq.heappop(self._order)
        return None

    def park(self, id: str) -> None:
        self.parked[id] = monotonic()

    def resume(self, id: str) -> None:
        if self.parked.pop(id, None) is not None:
            heapq.heappush(self._order, (self._jobs[id], id))
