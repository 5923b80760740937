"""Telling the other workers that this one trains, and knowing whether one of them does."""

import time
from collections.abc import Callable, Mapping

from msgspec import msgpack

from streams.processors.broadcasts import RUNNING_TRAINING, RunningTraining
from streams.runtime.topology import FEATURES, Broadcast
from streams.service.worker import Worker

# A worker that is killed cannot say that its training is over, so the news holds only while it is repeated.
_REPEAT_SECONDS, _HOLDS_SECONDS = 10, 60


class TrainingWatch:
    def __init__(
        self,
        worker: Worker,
        id: str,
        heard: Mapping[str, RunningTraining],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._worker, self._id, self._heard, self._clock = worker, id, heard, clock
        self._told = RunningTraining(id, None, 0)

    def tell(self) -> None:
        since, now = self._worker.trainer.running_since, self._clock()
        if since != self._told.since or (since and abs(now - self._told.sent) >= _REPEAT_SECONDS):
            self._told = RunningTraining(self._id, since, now)
            self._worker.log.append({FEATURES: [Broadcast(RUNNING_TRAINING, msgpack.encode(self._told))]})

    def elsewhere(self) -> float | None:
        """When the earliest training began that runs on another worker."""
        now, others = self._clock(), (news for news in [*self._heard.values()] if news.worker != self._id)
        return min(
            (news.since for news in others if news.since and abs(now - news.sent) < _HOLDS_SECONDS),
            default=None,
        )
