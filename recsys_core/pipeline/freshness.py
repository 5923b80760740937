"""How long live changes to items take to reach the lists, and Redis."""

from collections import deque
from collections.abc import Iterable
from typing import Literal

import numpy as np

from schemas.results import Delay

Stage = Literal["lists", "redis"]

_KEPT = 1_000


class Freshness:
    def __init__(self) -> None:
        self._delays: dict[Stage, deque[float]] = {"lists": deque(maxlen=_KEPT), "redis": deque(maxlen=_KEPT)}
        self._undelivered: dict[str, float] = {}

    def listed(self, id: str, sent: float, now: float) -> None:
        self._delays["lists"].append(max(0.0, now - sent))
        self._undelivered[id] = sent
        if len(self._undelivered) > _KEPT:
            del self._undelivered[next(iter(self._undelivered))]

    def delivered(self, ids: Iterable[str], now: float) -> None:
        for id in self._undelivered.keys() & ids:
            self._delays["redis"].append(max(0.0, now - self._undelivered.pop(id)))

    def summary(self) -> dict[Stage, Delay]:
        summary = {}
        for stage, delays in self._delays.items():
            if delays:
                median, p99, slowest = np.percentile(delays, [50, 99, 100]).round(4).tolist()
                summary[stage] = Delay(count=len(delays), median=median, p99=p99, slowest=slowest)
        return summary
