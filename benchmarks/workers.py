"""One worker against two, on a backfill that has to be embedded."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.catalogue import Catalogue
from benchmarks.load import Traffic
from benchmarks.timing import Result, duration, progress
from tests.servers.processes import KafkaBroker, RedisServer
from tests.support.command import workers
from tests.support.ledger import settle

_ARTICLES = 400


def measure(work: Path) -> Iterator[Result]:
    """Each worker is kept to a core of its own, which stands in for a machine."""
    for count in (1, 2):
        progress(f"{count} of 2 workers")
        with TemporaryDirectory(dir=work) as name, ExitStack() as running:
            kafka, redis = (
                running.enter_context(server(Path(name))) for server in (KafkaBroker, RedisServer)
            )
            commands, servers = workers(Path(name), count, "[embedding]", kafka, redis)
            for server, core in zip(servers, sorted(os.sched_getaffinity(0)), strict=False):
                for thread in psutil.Process(running.enter_context(server).process.pid).threads():
                    os.sched_setaffinity(thread.id, {core})
            settle(servers)
            traffic = Traffic(Catalogue(1), kafka, redis, commands[0].prefix)
            articles, start = traffic.articles(_ARTICLES, live=False), time.perf_counter()
            traffic.produce("content", articles)
            settle(servers)
            taken = time.perf_counter() - start
        yield Result(
            f"A backfill with the default model, one-core workers: {count}", _ARTICLES, duration(taken)
        )
