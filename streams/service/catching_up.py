"""How far a worker has come with what its sources held when it was first asked."""

import threading
from collections.abc import Callable, Iterator, Sequence

from schemas.errors import UnavailableError
from streams.processors.content import Content
from streams.runtime.local_log import Queue

Passed = Callable[[], bool]


class CatchingUp:
    def __init__(
        self, content: Content, queues: Sequence[Queue], topics: Callable[[], Passed] | None
    ) -> None:
        """`topics` notes where they end now, and gives a test for whether we have read that far."""
        self._content, self._lock = content, threading.Lock()
        self._stages = [*filter(None, [topics]), *(queue.passed for queue in queues)]
        self.start_again()

    def start_again(self) -> None:
        """Others may have come further meanwhile."""
        self._progress = self._stage_by_stage()

    def has_merged(self) -> bool:
        with self._lock:
            return next(self._progress, True)

    def is_safe(self) -> bool:
        return self.has_merged() and not self._content.backlog.has_urgent

    def is_whole(self) -> bool:
        return self.has_merged() and self._content.at_rest() is not None

    def _stage_by_stage(self) -> Iterator[bool]:
        for stage in self._stages:
            passed = None
            while True:
                try:
                    if (passed := passed or stage())():
                        break
                except UnavailableError:
                    pass
                yield False
