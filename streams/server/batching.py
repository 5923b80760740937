"""Doing the work of concurrent requests together, such as one disk sync for all their events."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_JOBS = 256
_THREADS = 16
_SLOW_SECONDS = 0.05
_LINGER_SECONDS = 0.002


class Batcher(Generic[Job, Result]):
    """A lone job starts at once. Those that come while a batch runs form the next batch.

    They wait only briefly for a slow batch, which may be waiting for Kafka or for another worker.
    """

    def __init__(self, name: str, work: Callable[[list[Job]], Sequence[Result | Exception]]) -> None:
        """`work` runs in a thread. An error that it returns is for one job, and one it raises is for all."""
        self._work, self._threads = work, ThreadPoolExecutor(_THREADS, name)
        self._waiting: list[tuple[Job, asyncio.Future[Result]]] = []
        self._running = 0
        self._expected = 0  # how many jobs the next batch waits for
        self._timer: asyncio.TimerHandle | None = None

    async def do(self, job: Job) -> Result:
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if not self._running and len(self._waiting) >= self._expected:
            self._start()
        elif not self._timer:
            self._start_within(_SLOW_SECONDS)
        return await future

    def _start_within(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._start)

    def _start(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._expected = None, 0
        while self._waiting and self._running < _THREADS:
            batch, self._waiting = self._waiting[:_MOST_JOBS], self._waiting[_MOST_JOBS:]
            self._running += 1
            jobs, futures = [job for job, _ in batch], [future for _, future in batch]
            self._threads.submit(self._run, asyncio.get_running_loop(), jobs, futures)

    def _run(
        self, loop: asyncio.AbstractEventLoop, jobs: list[Job], futures: list["asyncio.Future[Result]"]
    ) -> None:
        try:
            outcomes = list(zip(futures, self._work(jobs), strict=True))
        except Exception as error:
            outcomes = [(future, error) for future in futures]
        loop.call_soon_threadsafe(self._finish, outcomes)

    def _finish(self, outcomes: Sequence[tuple["asyncio.Future[Result]", Result | Exception]]) -> None:
        self._running -= 1
        for future, outcome in outcomes:
            if future.cancelled():
                continue
            if isinstance(outcome, Exception):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)
        # Busy clients ask again as soon as they are answered, and would otherwise take turns in two batches.
        self._expected = min(len(self._waiting) + len(outcomes), _MOST_JOBS)
        self._start_within(_LINGER_SECONDS)
