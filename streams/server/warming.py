"""Work that would otherwise fall to the first live event and the first feed."""

from recsys_core.warm_up import warm_up
from streams.server.memory import loading
from streams.service.worker import Waiting, Worker


class Warming:
    """As a task, it runs once. An event or a request that comes sooner does what it needs itself."""

    name, seconds = "warming", 3600.0

    def __init__(self, worker: Worker) -> None:
        self._worker, self._is_done = worker, False

    def run_in_background(self) -> None:
        self._worker.tasks.append(self)
        self._worker.probes.append(lambda: Waiting(readers=int(not self._is_done)))

    def run(self) -> None:
        warm_up()
        self._worker.view()
        with self._worker.catalogue().live() as live:
            live.index.terms.settle()
        self._is_done = True

    def is_due(self) -> bool:
        return False

    def step(self) -> bool:
        if not self._is_done:
            with loading():
                self.run()
        return False
