"""Work on items that is still to do. Each queue lives in memory, and mirrors itself into the store."""

import heapq
import math
from collections import defaultdict, deque
from enum import IntEnum
from itertools import count
from typing import Literal

from msgspec import Struct

from recsys_core.store.tables import Table

_RECENT_SECONDS = 600
_LATEST_JOBS = 16
_BURST_JOBS, _BURST_SECONDS = 4, 1.0  # about as fast as the default model embeds long articles

Lane = Literal["recent", "undated", "old"]


class Urgency(IntEnum):
    USUAL = 0
    LEAVES_A_CONTEXT = 1
    TAKEDOWN = 2


class Job(Struct, frozen=True, array_like=True, gc=False):
    """Why an item is due for upkeep, as far as that decides its place in the queue."""

    urgency: Urgency
    dated: float | None  # the time that the change speaks of, if it names one
    sent: float
    bulk: bool  # from an import, or a change of settings

    @property
    def lane(self) -> Lane:
        if self.bulk or (self.dated is not None and self.dated < self.sent - _RECENT_SECONDS):
            return "old"
        return "undated" if self.dated is None else "recent"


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
        self._urgent: _Heap = []
        self._recent: _Heap = []
        self._undated: _Heap = []
        self._old: _Heap = []
        self._latest: deque[tuple[str, Job]] = deque(maxlen=_LATEST_JOBS)
        self._arrivals = defaultdict[Lane, deque[tuple[str, float]]](lambda: deque(maxlen=_BURST_JOBS))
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
        arrival = job.sent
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
            self._arrivals[job.lane].append((id, arrival))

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

    def backlog(self) -> int:
        """About how many imports and changes with old dates wait."""
        return len(self._old)

    def next_in_backlog(self, count: int) -> list[str]:
        taken: _Heap = []
        while len(taken) < count and self._first(self._old):
            taken.append(heapq.heappop(self._old))
        for entry in taken:
            heapq.heappush(self._old, entry)
        return [id for _, _, id, _ in taken]

    def came_alone(self, id: str, job: Job) -> bool:
        """Whether it is among the last of its lane to arrive, and those were not a burst."""
        arrivals = self._arrivals[job.lane]
        is_burst = len(arrivals) == _BURST_JOBS and abs(arrivals[-1][1] - arrivals[0][1]) < _BURST_SECONDS
        return not (job.bulk or is_burst) and id in dict(arrivals)

    def has_urgent(self) -> bool:
        return bool(self._first(self._urgent))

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
        if job.urgency:
            heap, rank = self._urgent, float(-job.urgency)
        elif job.lane == "old":
            heap, rank = self._old, -(job.dated or 0)
        else:
            heap, rank = self._undated if job.lane == "undated" else self._recent, job.sent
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
