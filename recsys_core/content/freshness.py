"""How long live changes to items take to reach the lists, and Redis."""

from collections import deque
from typing import Literal

import numpy as np

from schemas.results import Delay

Stage = Literal["lists", "redis"]

_KEPT = 1_000


class Freshness:
    def __init__(self) -> None:
        self._delays: dict[Stage, deque[float]] = {"lists": deque(maxlen=_KEPT), "redis": deque(maxlen=_KEPT)}

    def note(self, stage: Stage, sent: float, now: float) -> None:
        self._delays[stage].append(max(0.0, now - sent))

    def summary(self) -> dict[Stage, Delay]:
        summary = {}
        for stage, delays in self._delays.items():
            if delays:
                median, p99, slowest = np.percentile(delays.copy(), [50, 99, 100]).round(4).tolist()
                summary[stage] = Delay(count=len(delays), median=median, p99=p99, slowest=slowest)
        return summary
