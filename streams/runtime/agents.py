"""Faust hosts the tasks: an agent for each, woken through its channel by a timer or by new work."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any

import faust

from streams.runtime.processor import Task


class _WithoutTransport(faust.App.BootStrategy):  # type: ignore[misc,valid-type]
    # confluent-kafka does the Kafka I/O; docs/architecture.md says why.
    enable_kafka = enable_web = enable_sensors = False


class _App(faust.App):
    BootStrategy = _WithoutTransport
    logger = logging.getLogger("faust")

    async def on_first_start(self) -> None:
        """Make no folders: Faust keeps no tables for us."""


class Agents:
    def __init__(self, name: str, tasks: Sequence[Task], threads: ThreadPoolExecutor) -> None:
        self._threads, self._loop = threads, asyncio.get_running_loop()
        self.failure: asyncio.Future[None] = self._loop.create_future()
        self.app: Any = _App(name, loop=self._loop)
        self._channels: dict[Task, Any] = {task: self.app.channel() for task in tasks}
        self._asleep = set(tasks)
        self._stopped = False
        for task in tasks:
            self._add(task)

    def wake_threadsafe(self) -> None:
        if not self._stopped:
            asyncio.run_coroutine_threadsafe(self._wake_those_due(), self._loop)

    async def stop(self) -> None:
        self._stopped = True
        await self.app.stop()

    def _add(self, task: Task) -> None:
        async def agent(calls: AsyncIterator[bool]) -> None:
            async for _ in calls:
                while await self._step(task):
                    await self._wake_those_due()
                self._asleep.add(task)
                await self._wake_those_due()

        async def tick() -> None:
            await self._wake(task)

        self.app.agent(self._channels[task], name=task.name)(agent)
        self.app.task(tick)
        self.app.timer(task.seconds)(tick)

    async def _wake(self, task: Task) -> None:
        if task in self._asleep:
            self._asleep.remove(task)
            await self._channels[task].put(True)

    async def _wake_those_due(self) -> None:
        for task in [task for task in self._asleep if task.is_due()]:
            await self._wake(task)

    async def _step(self, task: Task) -> bool:
        """Faust would restart an agent that raises, with memory that may be ahead of its store. So the agent
        halts instead, and `failure` tells its owner to end the process.
        """
        try:
            return not self._stopped and await self._loop.run_in_executor(self._threads, task.step)
        except Exception as error:
            if not self.failure.done():
                self.failure.set_exception(error)
            return await asyncio.Future[bool]()


@asynccontextmanager
async def running_agents(
    name: str, tasks: Sequence[Task], on_stop: Callable[[], None]
) -> AsyncIterator[Agents]:
    """On leaving, the steps under way are finished."""
    with ThreadPoolExecutor(len(tasks), "agent") as threads:
        agents = Agents(name, tasks, threads)
        agents.app.flow_control.resume()  # normally Faust's consumer does this; it empties the channels
        await agents.app.start()
        try:
            yield agents
        finally:
            on_stop()
            await agents.stop()
