"""The stages as Faust agents, joined by channels and woken by timers.

    each log ─ batches ─> intake ─ due ─> upkeep (items, readers) ─ changed ─> delivery (each outlet)

All that is left to do is in the store. Apart from batches, the channels only carry wake-up calls.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import faust

from streams.logs.base import Log
from streams.server.memory import give_back_memory
from streams.service.worker import Worker

_T = TypeVar("_T")

_READ_WAIT_SECONDS = 0.2
_REST_SECONDS, _MOST_RESTS = 0.05, 8
_TIDY_SECONDS = 10
_CLOCK_SECONDS = 0.2  # how soon a scheduled or expiring item is noticed
_CHECK_SECONDS = 1.0  # the same for a training, and for an outlet that came back or was emptied


class _WithoutTransport(faust.App.BootStrategy):  # type: ignore[misc,valid-type]
    # confluent-kafka does the Kafka I/O; docs/architecture.md says why.
    enable_kafka = enable_web = enable_sensors = False


class _App(faust.App):
    BootStrategy = _WithoutTransport
    logger = logging.getLogger("faust")

    async def on_first_start(self) -> None:
        """Make no folders: Faust keeps no tables for us."""


class _Bell:
    """A channel of wake-up calls that holds one at most."""

    def __init__(self, app: Any) -> None:
        self.channel = app.channel()
        self._rung = False

    async def ring(self) -> None:
        if not self._rung:
            self._rung = True
            await self.channel.put(True)

    def heard(self) -> None:
        self._rung = False


async def _ring(bells: Sequence[_Bell]) -> None:
    for bell in bells:
        await bell.ring()


class Agents:
    def __init__(self, worker: Worker, threads: ThreadPoolExecutor) -> None:
        self._worker, self._threads, self._loop = worker, threads, asyncio.get_running_loop()
        self.failure: asyncio.Future[None] = self._loop.create_future()
        self.app: Any = _App(worker.state.settings.prefix, loop=self._loop)
        self._batches: Any = self.app.channel()
        self._full_at: dict[Log, float] = {}  # when each log last had more than one batch waiting
        items_due, readers_due, training_due, tidying_due = (_Bell(self.app) for _ in range(4))
        changed = [_Bell(self.app) for _ in worker.outlets]

        for log in worker.logs:
            self._add_reader(log)
        self._add_intake(then=[items_due, readers_due])
        self._add_stage("upkeep.items", worker.upkeep.work, items_due, changed, worker.content_log)
        self._add_stage(
            "upkeep.readers", worker.reader_upkeep.work, readers_due, changed, worker.feedback_log
        )
        self._add_stage("training", worker.trainer.train_if_due, training_due, then=changed)
        for outlet, bell in zip(worker.outlets, changed, strict=True):
            self._add_stage(f"delivery.{type(outlet).__name__}", outlet.deliver, bell)
        self._add_stage("tidying", give_back_memory, tidying_due)
        self._add_timer(_TIDY_SECONDS, tidying_due)
        self._add_timer(_CLOCK_SECONDS, items_due)
        self._add_timer(_CHECK_SECONDS, readers_due, training_due, *changed)

    def _add_reader(self, log: Log) -> None:
        async def read() -> None:
            while True:
                if batch := await self._run(log.read, _READ_WAIT_SECONDS):
                    if batch.full:
                        self._full_at[log] = time.monotonic()
                    # One batch of a log at a time, so that no later offset can overtake it.
                    committed = asyncio.Event()
                    await self._batches.put((log, batch, committed))
                    await committed.wait()

        self.app.task(read)

    def _add_intake(self, then: Sequence[_Bell]) -> None:
        async def intake(batches: AsyncIterator[Any]) -> None:
            async for log, batch, committed in batches:
                await self._run(self._worker.take_in, log, batch)
                committed.set()
                await _ring(then)

        self.app.agent(self._batches, name="intake")(intake)

    def _add_stage(
        self,
        name: str,
        work: Callable[[], bool | None],
        bell: _Bell,
        then: Sequence[_Bell] = (),
        behind: Log | None = None,
    ) -> None:
        """An agent that, when its bell rings, works until nothing is left, and rings for the next stage.

        While intake has a backlog from the log `behind`, it mostly rests: a live event may be at its end.
        """

        async def stage(calls: AsyncIterator[bool]) -> None:
            async for _ in calls:
                bell.heard()
                while await self._run(work):
                    await _ring(then)
                    for _ in range(_MOST_RESTS):
                        if behind and time.monotonic() < self._full_at.get(behind, 0) + 2 * _REST_SECONDS:
                            await asyncio.sleep(_REST_SECONDS)

        self.app.agent(bell.channel, name=name)(stage)

    def _add_timer(self, seconds: float, *bells: _Bell) -> None:
        async def wake() -> None:
            await _ring(bells)

        self.app.task(wake)
        self.app.timer(seconds)(wake)

    async def _run(self, work: Callable[..., _T], *arguments: object) -> _T:
        """Do blocking work off the event loop.

        Faust would restart an agent that raises, with the next batch. That would skip the failed one, so the
        agent halts instead, and `failure` tells its owner to end the process.
        """
        try:
            return await self._loop.run_in_executor(self._threads, work, *arguments)
        except Exception as error:
            if not self.failure.done():
                self.failure.set_exception(error)
            return await asyncio.Future[_T]()


@asynccontextmanager
async def running_agents(worker: Worker) -> AsyncIterator["asyncio.Future[None]"]:
    """Yield a future that fails when a stage does. On leaving, the steps under way are finished."""
    with ThreadPoolExecutor(len(worker.logs) + 5 + len(worker.outlets), "stage") as threads:
        agents = Agents(worker, threads)
        agents.app.flow_control.resume()  # normally Faust's consumer does this; it empties the channels
        await agents.app.start()
        try:
            yield agents.failure
        finally:
            worker.trainer.stop()
            await agents.app.stop()
