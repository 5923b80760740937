"""Work on items that is still to do. Each queue lives in memory, and mirrors itself into the store."""

import heapq
import math
from collections import deque
from enum import IntEnum
from itertools import count
from time import monotonic
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from recsys_core.store.tables import Table

_RECENT_SECONDS = 600
_LATEST_JOBS = 16


class Urgency(IntEnum):
    USUAL = 0
    LEAVES_A_CONTEXT = 1
    TAKEDOWN = 2


class Job(Struct, frozen=True, array_like=True):
    """Why an item is due for upkeep, as far as that decides its place in the queue."""

    urgency: Urgency
    dated: float | None  # the time that the change speaks of, if it names one
    sent: float
    bulk: bool  # from an import, or a change of settings


ROUTINE = Job(Urgency.USUAL, dated=0.0, sent=0.0, bulk=True)  # it comes after all others


class Sweep(Struct, frozen=True):
    """How far a pass over all rows has come. `reweigh` renews keywords, and is followed by `relist`."""

    phase: Literal["reweigh", "relist"]
    row: int = 0


_Heap = list[tuple[float, int, str, Job]]


class JobQueue:
    """Items that are due for upkeep, in an order that keeps a backfill behind the news.

    Takedowns come first, and imports and changes with old dates last. In between, three queues take turns:
    recent changes and undated ones, each in the order of arrival, and the few that came last.
    """

    def __init__(self, table: Table[str, Job]) -> None:
        self._table = table
        self._jobs: dict[str, Job] = {}
        self.parked: dict[str, float] = {}  # since when each has waited for another worker's vector
        self._urgent: _Heap = []
        self._recent: _Heap = []
        self._undated: _Heap = []
        self._old: _Heap = []
        self._latest: deque[tuple[str, Job]] = deque(maxlen=_LATEST_JOBS)
        self._live = deque(
            [lambda: self._first(self._recent), lambda: self._first(self._undated), self._last]
        )
        self._sequence = count()
        self._just_finished: str | None = None
        for id, job in table.items():
            self._enter(id, job)

    def __len__(self) -> int:
        return len(self._jobs)

    def __contains__(self, id: str) -> bool:
        return id in self._jobs

    def add(self, id: str, job: Job) -> None:
        # A job never loses its place to a later, less urgent one.
        if old := self._jobs.get(id):
            dated = None if job.dated is None or old.dated is None else max(job.dated, old.dated)
            job = Job(
                max(job.urgency, old.urgency),
                dated,
                job.sent if old.bulk else old.sent,
                job.bulk and old.bulk,
            )
        self._table[id] = job
        self._enter(id, job)
        if not job.bulk:
            self._latest.append((id, job))

    def next(self) -> tuple[str, Job] | None:
        """It stays in the queue until it is finished."""
        if urgent := self._first(self._urgent):
            return urgent
        for _ in range(len(self._live)):
            self._live.rotate(-1)
            if (found := self._live[-1]()) and found[0] != self._just_finished:
                return found
        # A stream of edits to one item must not starve the rest.
        return self._first(self._old) or self._first(self._recent) or self._first(self._undated)

    def all_parked(self) -> bool:
        return len(self.parked) == len(self._jobs)

    def has_urgent(self) -> bool:
        return bool(self._first(self._urgent))

    def park(self, id: str) -> None:
        self.parked[id] = monotonic()
        self._jobs[id] = replace(self._jobs[id])  # a new object, which outdates its places in the queues

    def resume(self, id: str) -> None:
        if id in self.parked:
            self._enter(id, self._jobs[id])

    def finish(self, id: str) -> None:
        del self._jobs[id], self._table[id]
        self._just_finished = id

    def _first(self, heap: _Heap) -> tuple[str, Job] | None:
        while heap and self._jobs.get(heap[0][2]) is not heap[0][3]:
            heapq.heappop(heap)
        return heap[0][2:] if heap else None

    def _last(self) -> tuple[str, Job] | None:
        while self._latest and self._jobs.get(self._latest[-1][0]) is not self._latest[-1][1]:
            self._latest.pop()
        return self._latest[-1] if self._latest else None

    def _enter(self, id: str, job: Job) -> None:
        self._jobs[id] = job
        self.parked.pop(id, None)
        if job.urgency:
            heap, rank = self._urgent, float(-job.urgency)
        elif job.bulk or (job.dated is not None and job.dated < job.sent - _RECENT_SECONDS):
            heap, rank = self._old, -(job.dated or 0)
        else:
            heap, rank = self._undated if job.dated is None else self._recent, job.sent
        heapq.heappush(heap, (rank, next(self._sequence), id, job))


class Schedule:
    """When the clock will next show or hide each item."""

    def __init__(self, table: Table[str, float]) -> None:
        self._table = table
        self._times = dict(table.items())
        self._order = sorted((time, id) for id, time in self._times.items())

    def set(self, id: str, time: float | None) -> None:
        if time == self._times.get(id):
            return
        if time is None:
            del self._times[id], self._table[id]
        else:
            self._times[id] = self._table[id] = time
            heapq.heappush(self._order, (time, id))

    def next_time(self) -> float:
        """It may be that of an entry which has since changed."""
        return self._order[0][0] if self._order else math.inf

    def first_due(self, now: float) -> str | None:
        while self._order and self._order[0][0] <= now:
            time, id = self._order[0]
            if self._times.get(id) == time:
                return id
            heapq.heappop(self._order)
        return None
