"""The whole product: a server on a real store, between a real Kafka broker and a real Redis."""

import json
import random
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from benchmarks.catalogue import Catalogue
from benchmarks.load import Traffic
from benchmarks.timing import Result, duration, each, progress, seconds, spread
from tests.servers.processes import KafkaBroker, RedisServer, wait_for
from tests.support.command import Command
from tests.support.events import NO_MODEL

_BURST = 400_000
_SETTLE_SECONDS = 11
_SETTINGS = "train.every_minutes = 0\n"


def imported(catalogue: Catalogue, work: Path) -> tuple[Path, float]:
    """A data folder with the catalogue in it, and how long the import took. A later run uses it again."""
    folder = work / f"imported-{catalogue.size}"
    if not (folder / "seconds").exists():
        progress(f"importing {catalogue.size:,} items")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        with (folder / "events.jsonl").open("w") as file:
            file.writelines(json.dumps(catalogue.event(number)) + "\n" for number in range(catalogue.size))
        taken = seconds(lambda: Command(folder).run("import", "events.jsonl", timeout=None))
        (folder / "events.jsonl").unlink()
        (folder / "seconds").write_text(str(taken))
    return folder / "data", float((folder / "seconds").read_text())


@contextmanager
def _site(data: Path, work: Path) -> Iterator[tuple[Command, KafkaBroker, RedisServer]]:
    folder = work / "running"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(data, folder / "data")
    with KafkaBroker(folder) as kafka, RedisServer(folder) as redis:
        command = Command(folder)
        command.configure(_SETTINGS)
        yield command, kafka, redis


def _memory(server: Any) -> int:
    return int(psutil.Process(server.process.pid).memory_info().rss)


def _wait(server: Any, done: Callable[[Any], object], what: str) -> None:
    wait_for(lambda: done(server.status()) or time.sleep(0.2), what, 3600)


def measure(catalogue: Catalogue, work: Path) -> Iterator[Result]:
    size, small = catalogue.size, Catalogue(catalogue.size // 10)
    (data, taken), (small_data, _) = imported(catalogue, work), imported(small, work)
    yield Result("A first `import`, vectors supplied", size, duration(taken))
    with Command(small_data.parent).serve() as server:
        small_memory = _memory(server)
    with _site(data, work) as (command, kafka, redis):
        traffic, connections = (
            Traffic(catalogue, kafka, redis, command.prefix),
            ("--kafka", kafka.address, "--redis", redis.url),
        )
        progress("filling Redis")
        with command.serve(*connections) as server:
            _wait(server, lambda status: status["idle"], "Redis to fill")
        start = time.perf_counter()
        with command.serve(*connections) as server:
            server.similar("0")
            yield Result(
                "Restart until the first answer",
                size,
                duration(time.perf_counter() - start),
                f"{server.status()['pending']['lists']} lists recomputed",
            )
            _wait(server, lambda status: status["idle"], "the restart")
            memory = _memory(server)
            yield Result(
                "Memory for each further item",
                size,
                f"{(memory - small_memory) / (size - small.size) / 1000:.1f} KB",
                f"{memory / 1e6:,.0f} MB in all",
            )
            yield from _feedback(server, traffic)
            yield from _requests(server, traffic, " while feeds are refreshed")
            yield from _under_load(server, traffic)


def _feedback(server: Any, traffic: Traffic) -> Iterator[Result]:
    size, memories = traffic.catalogue.size, []
    for count in (_BURST // 10, _BURST - _BURST // 10):
        progress(f"{count:,} feedback events at once")
        events, start = traffic.feedback(count), time.perf_counter()
        traffic.produce("feedback", events)
        _wait(server, lambda status: not status["pending"]["events"], "intake")
        stored = time.perf_counter() - start
        _wait(server, lambda status: not status["pending"]["readers"], "the counters")
        applied = time.perf_counter() - start
        if not memories:
            _wait(server, lambda status: status["idle"], "the feeds")
            yield from _requests(server, traffic, "")
        time.sleep(_SETTLE_SECONDS)
        memories.append(_memory(server))
    yield Result(
        f"A burst of {count:,} feedback events",
        size,
        f"{count / stored:,.0f} a second stored, {count / applied:,.0f} applied",
    )
    yield Result(
        f"Memory after {_BURST // 10:,} and {_BURST:,} of them",
        size,
        " and ".join(f"{memory / 1e6:,.0f} MB" for memory in memories),
    )
    before = traffic.feeds_in_redis()
    time.sleep(10)
    yield Result("Feeds refreshed", size, f"{(traffic.feeds_in_redis() - before) / 10:,.0f} a second")
    for rate in (5_000, 20_000):
        progress(f"{rate:,} feedback events a second")
        traffic.flow(20, feedback_rate=rate)
        pending = server.status()["pending"]
        later = seconds(
            lambda: _wait(
                server,
                lambda status: not status["pending"]["events"] + status["pending"]["readers"],
                "the rest",
            )
        )
        yield Result(
            f"20 s of {rate:,} feedback events a second",
            size,
            f"{pending['events']:,} not yet stored; all applied {duration(later)} later",
        )


def _requests(server: Any, traffic: Traffic, when: str) -> Iterator[Result]:
    rng, size = random.Random(0), traffic.catalogue.size
    similar = each(server.similar, [str(rng.randrange(size)) for _ in range(1_000)])
    yield Result(f"`GET /similar`{when}", size, spread(similar))
    yield Result(f"`GET /feed`{when}", size, spread(each(server.feed, rng.choices(traffic.readers, k=300))))


def _under_load(server: Any, traffic: Traffic) -> Iterator[Result]:
    progress("publishes and feedback during a retrain")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(server.client.post, "/train", timeout=None)
        wait_for(psutil.Process(server.process.pid).children, "the trainer")
        delays = traffic.flow(60, feedback_rate=2_000, publish_rate=20)
        assert psutil.Process(server.process.pid).children(), "the training ended too soon"
        server.kill()
    yield Result(
        "Kafka to Redis at 20 publishes and 2,000 feedback events a second, during a retrain",
        traffic.catalogue.size,
        spread(delays),
    )


def measure_live_publishes(catalogue: Catalogue, work: Path) -> Iterator[Result]:
    """With the default model. Choosing it makes the server embed and list every item anew."""
    with _site(imported(catalogue, work)[0], work) as (command, kafka, redis):
        command.configure(_SETTINGS + NO_MODEL.replace('model = "none"', ""))
        traffic = Traffic(catalogue, kafka, redis, command.prefix)
        with command.serve("--kafka", kafka.address, "--redis", redis.url) as server:
            server.similar("0")
            progress("live publishes during a rebuild, then a backfill")
            yield Result(
                "A live publish during a rebuild", catalogue.size, spread(traffic.flow(20, publish_rate=2))
            )
            backfill = traffic.articles(10_000, words=2_000, live=False)
            delays = traffic.flow(20, publish_rate=2, first=lambda: traffic.produce("content", backfill))
            yield Result(
                "A live publish behind 10,000 long articles in Kafka", catalogue.size, spread(delays)
            )


def measure_small_site(work: Path) -> Iterator[Result]:
    command = Command(imported(Catalogue(500), work)[0].parent)
    command.similar("0")
    yield Result("`seealso similar` with no server", 500, duration(sorted(each(command.similar, "12345"))[2]))
