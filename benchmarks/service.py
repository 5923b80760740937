"""The whole product: a server on a real store, between a real Kafka broker and a real Redis."""

import random
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from benchmarks.catalogue import Catalogue
from benchmarks.importing import write_events
from benchmarks.load import Traffic
from benchmarks.timing import Result, duration, each, progress, seconds, spread
from schemas.settings import DEFAULT_WEIGHTS
from tests.servers.processes import KafkaBroker, RedisServer, wait_for
from tests.support.command import Command
from tests.support.events import context

_HISTORY, _BURST = 40_000, 360_000
_SETTLE_SECONDS = 11
_SETTINGS = "train.every_minutes = 0\n"


def imported(catalogue: Catalogue, work: Path) -> tuple[Path, float | None]:
    """A data folder with the catalogue in it, and how long the import took unless an earlier run made it."""
    folder, taken = work / f"imported-{catalogue.size}", None
    if not (folder / "done").exists():
        progress(f"importing {catalogue.size:,} items")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        write_events(catalogue, folder / "events.jsonl")
        taken = seconds(lambda: Command(folder).run("import", "events.jsonl", timeout=None))
        (folder / "events.jsonl").unlink()
        (folder / "done").touch()
    return folder / "data", taken


@contextmanager
def running_site(data: Path, work: Path) -> Iterator[tuple[Command, KafkaBroker, RedisServer]]:
    folder = work / "running"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(data, folder / "data")
    with KafkaBroker(folder) as kafka, RedisServer(folder) as redis:
        command = Command(folder)
        command.configure(_SETTINGS)
        yield command, kafka, redis


def memory_of(server: Any) -> int:
    return int(psutil.Process(server.process.pid).memory_info().rss)


def _wait(server: Any, done: Callable[[Any], object], what: str) -> None:
    wait_for(lambda: done(server.status()) or time.sleep(0.2), what, 3600)


def measure(catalogue: Catalogue, work: Path) -> Iterator[Result]:
    size, small = catalogue.size, Catalogue(catalogue.size // 10)
    data, taken = imported(catalogue, work)
    if taken:
        disk = sum(path.stat().st_size for path in data.rglob("*")) / size / 1000
        yield Result(
            "A first `import`, vectors supplied", size, duration(taken), f"{disk:.0f} KB of disk an item"
        )
    with (
        running_site(imported(small, work)[0], work) as (command, kafka, redis),
        _filled(command, kafka, redis) as server,
    ):
        small_memory = memory_of(idle(server))
    with running_site(data, work) as (command, kafka, redis):
        server = _filled(command, kafka, redis)
        yield from _restarts(server, size)
        with server:
            memory = memory_of(idle(server))
            further = (memory - small_memory) / (size - small.size) / 1000
            yield Result(
                "Memory for each further item", size, f"{further:.1f} KB", f"{memory / 1e6:,.0f} MB in all"
            )
            traffic = Traffic(catalogue, kafka, redis, command.prefix)
            yield from trained(server, traffic)
            yield from _requests(server, traffic, "")
            yield from _feedback(server, traffic)
            yield from _requests(server, traffic, " while feeds are refreshed")
            yield _memory_with_more_feedback(server, traffic)
            yield from _under_load(server, traffic)


def _restarts(server: Any, size: int) -> Iterator[Result]:
    """Each follows an edit, since a crash costs nothing while the catalogue is as it was at the start."""
    server.start()
    try:
        for name, end in (("a clean stop", _stop), ("`kill -9`", type(server).kill)):
            server.post({"event": "edit", "id": "0", "text": f"Edited before {name}"}).raise_for_status()
            ended = seconds(partial(end, idle(server)))
            taken = seconds(server.start) + seconds(lambda: server.similar("0"))
            due = server.status()["pending"]
            beside = f"{due['items'] + due['lists']} items or lists to compute; it ended in {duration(ended)}"
            yield Result(f"Restart until the first answer, after {name}", size, duration(taken), beside)
    finally:
        server.kill()


def _stop(server: Any) -> None:
    server.process.terminate()
    assert server.process.wait() == 0


def _filled(command: Command, kafka: KafkaBroker, redis: RedisServer) -> Any:
    """A server that has filled Redis, and is ready to be started again."""
    progress("filling Redis")
    with command.serve("--kafka", kafka.address, "--redis", redis.url) as server:
        return idle(server)


def idle(server: Any) -> Any:
    _wait(server, lambda status: status["idle"], "the server to be idle")
    return server


def trained(server: Any, traffic: Traffic) -> Iterator[Result]:
    progress("training")
    traffic.produce("feedback", traffic.history(_HISTORY))
    idle(server)
    taken = seconds(lambda: server.client.post("/train", timeout=None))
    assert [version for version in server.client.get("/models").json()["versions"] if version["towers"]]
    idle(server)
    yield Result(f"Training on {_HISTORY:,} reads", traffic.catalogue.size, duration(taken))


def _feedback(server: Any, traffic: Traffic) -> Iterator[Result]:
    size = traffic.catalogue.size
    progress(f"{_BURST:,} feedback events at once")
    before, events = _settled_memory(server), traffic.feedback(_BURST)
    stored = seconds(lambda: traffic.produce("feedback", events)) + _until_done(server, "events")
    applied = stored + _until_done(server, "readers")
    rates = f"{_BURST / stored:,.0f} a second stored, {_BURST / applied:,.0f} applied"
    yield Result(f"A burst of {_BURST:,} feedback events", size, rates)
    yield Result(
        f"Memory after {_HISTORY:,} and {_HISTORY + _BURST:,} of them",
        size,
        f"{before} and {_settled_memory(server)}",
    )


def _memory_with_more_feedback(server: Any, traffic: Traffic) -> Result:
    progress("more feedback")
    while traffic.actions < 10 * (_HISTORY + _BURST):
        traffic.produce("feedback", traffic.feedback(_BURST))
        _until_done(server, "events", "readers")
    return Result(
        f"Memory after {traffic.actions:,} of them", traffic.catalogue.size, _settled_memory(server)
    )


def _until_done(server: Any, *stages: str) -> float:
    return seconds(
        lambda: _wait(server, lambda status: not any(map(status["pending"].get, stages)), "feedback")
    )


def _settled_memory(server: Any) -> str:
    time.sleep(_SETTLE_SECONDS)
    return f"{memory_of(server) / 1e6:,.0f} MB"


def _requests(server: Any, traffic: Traffic, when: str) -> Iterator[Result]:
    rng, size = random.Random(0), traffic.catalogue.size
    similar = each(server.similar, [str(rng.randrange(size)) for _ in range(1_000)])
    yield Result(f"`GET /similar`{when}", size, spread(similar))
    yield Result(f"`GET /feed`{when}", size, spread(each(server.feed, rng.choices(traffic.regulars, k=300))))


def _under_load(server: Any, traffic: Traffic) -> Iterator[Result]:
    progress("publishes and feedback during a retrain")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(server.client.post, "/train", timeout=None)
        wait_for(psutil.Process(server.process.pid).children, "the trainer")
        delays = traffic.flow(60, feedback_rate=2_000, publish_rate=20)
        assert psutil.Process(server.process.pid).children(), "the training ended too soon"
        server.kill()
    yield Result(
        "From Kafka to its list in Redis, at 20 publishes and 2,000 feedback events a second, in a retrain",
        traffic.catalogue.size,
        spread(delays),
    )


def measure_live_publishes(catalogue: Catalogue, work: Path) -> Iterator[Result]:
    """Other weights make the server list every item anew, and another model embed them anew."""
    size, data = catalogue.size, imported(catalogue, work)[0]
    with running_site(data, work) as (command, kafka, redis):
        traffic, server = Traffic(catalogue, kafka, redis, command.prefix), _filled(command, kafka, redis)
        command.configure(_SETTINGS + context(**DEFAULT_WEIGHTS | {"date": 1}))
        with server:
            delays = traffic.flow(20, publish_rate=2)
            left = f"{server.status()['pending']['lists']:,} lists still to do"
            yield Result("A live publish during a rebuild, vectors supplied", size, spread(delays), left)
        command.configure(_SETTINGS + "[embedding]")
        with server:
            delays = traffic.flow(20, publish_rate=2)
            yield Result(
                "A live publish while the default model embeds every item anew", size, spread(delays)
            )
            backfill = traffic.articles(10_000, words=2_000, live=False)
            delays = traffic.flow(20, publish_rate=2, first=lambda: traffic.produce("content", backfill))
            yield Result("The same, behind 10,000 long articles in Kafka", size, spread(delays))


def measure_small_site(work: Path) -> Iterator[Result]:
    command = Command(imported(Catalogue(500), work)[0].parent)
    command.similar("0")
    yield Result("`seealso similar` with no server", 500, duration(sorted(each(command.similar, "12345"))[2]))
