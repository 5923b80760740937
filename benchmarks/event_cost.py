"""The processor time that one feedback event costs each processor, and what every worker must copy of it."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.catalogue import Catalogue
from benchmarks.load import Readership
from benchmarks.timing import Result, progress
from recsys_core.catalogue.incoming import Envelope, Logged
from recsys_core.store.database import Database
from streams.processors.statistics import LiveStatistics, StatisticsReplica
from streams.runtime.checkpoint import process_and_commit
from streams.runtime.local_log import LocalLog
from streams.runtime.processor import Batch
from streams.service.worker import Worker

_BATCH, _BATCHES, _TIMED = 20_000, 30, 5


def measure(catalogue: Catalogue, work: Path) -> Iterator[Result]:
    """In one thread, with no Kafka. Only the last batches count, when the stores have filled."""
    progress("the cost of an event")
    readership, spent = Readership(catalogue), Counter[str]()

    def timed(name: str, step: Callable[[], object]) -> None:
        start = time.thread_time()
        step()
        spent[name] += int((time.thread_time() - start) * 1e6)

    with (
        TemporaryDirectory(dir=work) as folder,
        Worker(Path(folder), None) as worker,
        closing(Database(Path(folder) / "copy")) as copy,
    ):
        replica, first = StatisticsReplica(copy, LiveStatistics(copy)), time.time() - _BATCHES
        worker.catch_up()
        for number in range(_BATCHES):
            if number == _BATCHES - _TIMED:
                spent.clear()
            events = [
                Logged(Envelope(value.encode(), ""), first + number + place / _BATCH, 0, place)
                for place, (_, value) in enumerate(readership.feedback(_BATCH))
            ]
            timed(
                "Router",
                partial(process_and_commit, [(worker.router_task.processor, Batch(events))], worker.log),
            )
            timed("Readers", worker.readers_task.take_in)
            changes = worker.counters.transaction.changes  # the commit leaves this dictionary behind
            timed("Counters", worker.counters_task.take_in)
            timed(
                "each worker's copy",
                partial(process_and_commit, [(replica, Batch([*changes.items()]))], LocalLog(copy)),
            )
            spent["bytes"] += sum(len(value or b"") for value in changes.values())
    copied = spent.pop("bytes") / _BATCH / _TIMED
    costs = ", ".join(f"{name} {total / _BATCH / _TIMED:.1f} µs" for name, total in spent.items())
    yield Result(
        f"One feedback event, in batches of {_BATCH:,}", catalogue.size, costs, f"{copied:,.0f} bytes copied"
    )
