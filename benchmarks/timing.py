"""Timing, and the table of results."""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

_T = TypeVar("_T")


class Result(NamedTuple):
    work: str
    items: int
    ours: str
    beside: str = ""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def each(work: Callable[[_T], object], inputs: Iterable[_T]) -> list[float]:
    return [seconds(lambda: work(value)) for value in inputs]  # noqa: B023 - it is called at once


def duration(value: float) -> str:
    if value < 0.9995:
        return f"{value * 1000:.3g} ms"
    return f"{value:,.0f} s" if value >= 100 else f"{value:.3g} s"


def spread(values: Sequence[float]) -> str:
    median, p99, slowest = map(duration, np.percentile(values, [50, 99, 100]))
    return f"median {median}, p99 {p99}, slowest {slowest}"


def progress(text: str) -> None:
    print(f"{time.strftime('%H:%M:%S')} {text}", file=sys.stderr, flush=True)
