"""A worker's tasks as agents, for as long as a server runs."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from streams.runtime.agents import running_agents
from streams.runtime.processor import Task
from streams.server.memory import give_back_memory
from streams.service.worker import Worker

_ROUTING_SECONDS = 0.02


class _Paced:
    """Under a stream of single events, fewer and larger batches leave the requests more time."""

    def __init__(self, task: Task) -> None:
        self.name, self.seconds, self._task, self._next_step = task.name, task.seconds, task, 0.0

    def is_due(self) -> bool:
        return self._task.is_due()

    def step(self) -> bool:
        time.sleep(max(0, self._next_step - time.monotonic()))
        started = time.monotonic()
        if worked := self._task.step():
            self._next_step = started + _ROUTING_SECONDS
        return worked


class _Tidying:
    name, seconds = "tidying", 10.0

    def is_due(self) -> bool:
        return False

    def step(self) -> bool:
        give_back_memory()
        return False


@asynccontextmanager
async def running(worker: Worker) -> AsyncIterator["asyncio.Future[None]"]:
    """Yield a future that fails when a task does."""
    tasks = [_Paced(task) if task is worker.router_task else task for task in worker.tasks]
    tasks += [worker.purging, worker.trainer, _Tidying()]
    worker.trainer.start()
    async with running_agents(worker.settings.prefix, tasks, on_stop=worker.trainer.stop) as agents:
        worker.log.wake = agents.wake_threadsafe
        yield agents.failure
