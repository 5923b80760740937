"""A worker's tasks as agents, for as long as a server runs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from streams.runtime.agents import running_agents
from streams.server.memory import give_back_memory
from streams.service.worker import Worker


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
    tasks = [*worker.tasks, worker.purging, worker.trainer, _Tidying()]
    async with running_agents(worker.settings.prefix, tasks, on_stop=worker.trainer.stop) as agents:
        worker.log.wake = agents.wake_threadsafe
        yield agents.failure
