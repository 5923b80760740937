"""Work that is still to do. Each queue lives in memory, and mirrors itself into the store."""

import heapq
from collections import OrderedDict
from collections.abc import Iterable
from itertools import count, cycle
from time import monotonic

from msgspec.structs import replace

from recsys_core.store.database import Table
from recsys_core.store.entries import Job, Mark

_Turn = tuple[int, float, int, str, Job]
_MOST_FRESH_MARKS = 2_000


class JobQueue:
    """Items that are due for upkeep, in an order that keeps a backfill behind the news.

    Takedowns come first. The rest alternates between the newest by date and the latest sent: a backfill
    may carry old dates or none, and a live edit may concern an old article.
    """

    def __init__(self, table: Table[str, Job]) -> None:
        self._table = table
        self._jobs: dict[str, Job] = {}
        self.parked: dict[str, float] = {}  # since when each has waited for another worker's vector
        self._by_date: list[_Turn] = []
        self._by_sending: list[_Turn] = []
        self._orders = cycle([self._by_date, self._by_sending])
        self._sequence = count()
        self._last: str | None = None
        for id, job in table.items():
            self._enter(id, job)

    def __len__(self) -> int:
        return len(self._jobs)

    def __contains__(self, id: str) -> bool:
        return id in self._jobs

    def add(self, id: str, job: Job) -> None:
        # A job never loses its place to a later, less urgent one.
        if old := self._jobs.get(id):
            dated, sent = max(job.dated, old.dated), max(job.sent, old.sent)
            job = Job(max(job.urgency, old.urgency), dated, sent, job.bulk and old.bulk)
        self._table[id] = job
        self._enter(id, job)

    def next(self) -> tuple[str, Job] | None:
        """The job whose turn it is. It stays in the queue until it is finished."""
        order = next(self._orders)
        turn = self._first(order)
        # A stream of edits must not starve the rest.
        if turn and turn[0] == self._last and not turn[1].urgency:
            passed_over = heapq.heappop(order)
            turn = self._first(order) or turn
            heapq.heappush(order, passed_over)
        self._last = turn[0] if turn else None
        return turn

    def is_current(self, id: str, job: Job) -> bool:
        """Whether the item has not changed since this job was handed out."""
        return self._jobs.get(id) is job

    def all_parked(self) -> bool:
        return len(self.parked) == len(self._jobs)

    def has_urgent(self) -> bool:
        turn = self._first(self._by_date)
        return bool(turn and turn[1].urgency)

    def park(self, id: str) -> None:
        self.parked[id] = monotonic()
        self._jobs[id] = replace(self._jobs[id])  # which outdates its turns

    def resume(self, id: str) -> None:
        if id in self.parked:
            self._enter(id, self._jobs[id])

    def finish(self, id: str) -> None:
        del self._jobs[id], self._table[id]
        if not self._jobs:
            self._by_date.clear()
            self._by_sending.clear()

    def _first(self, order: list[_Turn]) -> tuple[str, Job] | None:
        while order:
            *_, id, job = order[0]
            if self.is_current(id, job):
                return id, job
            heapq.heappop(order)
        return None

    def _enter(self, id: str, job: Job) -> None:
        self._jobs[id] = job
        self.parked.pop(id, None)
        latest_first = -next(self._sequence)
        heapq.heappush(self._by_date, (-job.urgency, -job.dated, latest_first, id, job))
        heapq.heappush(self._by_sending, (-job.urgency, -job.sent, latest_first, id, job))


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

    def first_due(self, now: float) -> str | None:
        while self._order and self._order[0][0] <= now:
            time, id = self._order[0]
            if self._times.get(id) == time:
                return id
            heapq.heappop(self._order)
        return None


class Marks:
    """Keys to deliver, the latest first, and those of a rebuild or a full rewrite behind all others."""

    def __init__(self, table: Table[Mark, bool]) -> None:
        self._table = table
        self._waiting = OrderedDict(table.items())
        self._taken: set[Mark] = set()
        self._fresh = 0  # added since the last were taken

    def __len__(self) -> int:
        return len(self._waiting) + len(self._taken)

    def add(self, marks: Iterable[Mark]) -> None:
        for mark in marks:
            if not self._waiting.pop(mark, False):
                self._table[mark] = True
            self._waiting[mark] = True
            self._fresh += 1

    def add_behind(self, marks: Iterable[Mark]) -> None:
        for mark in marks:
            if mark not in self._waiting:
                self._table[mark] = self._waiting[mark] = True
                self._waiting.move_to_end(mark, last=False)

    def take(self, usual: int) -> list[Mark]:
        """Hand out marks, which stay in the store until `delivered`.

        Fresh ones are taken beyond `usual`, up to a cap, or a backfill's marks would bury a live event's.
        """
        most, self._fresh = max(usual, min(self._fresh, _MOST_FRESH_MARKS)), 0
        marks = [self._waiting.popitem()[0] for _ in range(min(most, len(self._waiting)))]
        self._taken.update(marks)
        return marks

    def delivered(self) -> set[str]:
        """Return the ids concerned."""
        ids = {mark.id for mark in self._taken}
        for mark in self._taken:
            if mark not in self._waiting:  # else it changed again on the way
                del self._table[mark]
        self._taken.clear()
        return ids

    def give_back(self) -> None:
        self._waiting.update(dict.fromkeys(self._taken, True))
        self._taken.clear()
