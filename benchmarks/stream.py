"""A steady stream of feedback for minutes, and how far behind it the counters and a publish are."""

import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.catalogue import Catalogue
from benchmarks.load import Traffic
from benchmarks.service import idle, imported, memory_of, running_site
from benchmarks.timing import Result, progress, spread

RATES = (10_000, 20_000)
_PUBLISHES_A_SECOND = 2
_PROBE_EVERY_SECONDS, _LOOK_EVERY_SECONDS = 2, 0.2


def measure(catalogue: Catalogue, work: Path, rates: list[int], seconds: int = 120) -> Iterator[Result]:
    for rate in rates:
        progress(f"{rate:,} feedback events a second")
        with (
            running_site(imported(catalogue, work)[0], work) as (command, kafka, redis),
            command.serve("--kafka", kafka.address, "--redis", redis.url) as server,
        ):
            traffic = Traffic(catalogue, kafka, redis, command.prefix)
            probes = _Probes(idle(server), traffic, seconds)
            delays = traffic.flow(seconds, rate, _PUBLISHES_A_SECOND, first=probes.start)
            probes.join()
            load = f"{seconds} s of {seconds * rate / traffic.sending_seconds:,.0f} feedback events a second"
            memory = " and ".join(f"{probes.memory[n] / 1e6:,.0f}" for n in (0, len(probes.memory) // 2, -1))
            yield Result(f"{load}: until a read is counted and paired", catalogue.size, spread(probes.lags))
            yield Result(f"{load}: from Kafka to a new item's list in Redis", catalogue.size, spread(delays))
            yield Result(f"{load}: `GET /similar`", catalogue.size, spread(probes.requests))
            yield Result(
                f"{load}: memory at the start, the middle and the end", catalogue.size, f"{memory} MB"
            )


class _Probes(threading.Thread):
    """Now and then a new reader reads two rare items. It waits until one is in the other's also-read list."""

    def __init__(self, server: Any, traffic: Traffic, seconds: int) -> None:
        super().__init__()
        self._server, self._traffic, self._count = server, traffic, seconds // _PROBE_EVERY_SECONDS
        self.lags, self.requests, self.memory = list[float](), list[float](), list[int]()

    def run(self) -> None:
        start, waiting = time.perf_counter(), dict[int, float]()
        while len(self.lags) < self._count:
            number = len(self.lags) + len(waiting)
            if number < self._count and time.perf_counter() > start + number * _PROBE_EVERY_SECONDS:
                self._traffic.produce(
                    "feedback", self._traffic.visit(f"probe-{number}", self._items(number)), wait=False
                )
                waiting[number] = time.perf_counter()
                self.memory.append(memory_of(self._server))
            for number in list(waiting):
                (first, second), asked = self._items(number), time.perf_counter()
                is_paired = second in self._server.similar(first, by="readers", limit=1000)
                self.requests.append(time.perf_counter() - asked)
                if not is_paired:
                    break
                self.lags.append(time.perf_counter() - waiting.pop(number))
            time.sleep(_LOOK_EVERY_SECONDS)

    def _items(self, number: int) -> list[str]:
        return [str(self._traffic.catalogue.size - 2 * number - step) for step in (1, 2)]
