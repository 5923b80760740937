"""How many feeds reach Redis in a second, and how soon after its reader's action one does."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from benchmarks.catalogue import Catalogue
from benchmarks.load import Traffic
from benchmarks.service import idle, imported, running_site, trained
from benchmarks.timing import Result, progress, spread
from schemas.settings import Settings

_FEEDBACK, _SECONDS = 500_000, 20
_RATE, _PROBES = 300, 60
_PEER_READERS, _PEER_BATCH = 10_000, 250


def measure(catalogue: Catalogue, work: Path) -> Iterator[Result]:
    with (
        running_site(imported(catalogue, work)[0], work) as (command, kafka, redis),
        command.serve("--kafka", kafka.address, "--redis", redis.url) as server,
    ):
        traffic = Traffic(catalogue, kafka, redis, command.prefix)
        yield from trained(idle(server), traffic)
        progress(f"{_FEEDBACK:,} feedback events")
        traffic.produce("feedback", traffic.feedback(_FEEDBACK))
        idle(server)
        time.sleep(_SECONDS)  # also-read lists follow after idle
        delays = _delays(traffic, redis.client, command.prefix)
        yield Result(
            f"From an action in Kafka to its feed in Redis, at {_RATE} a second",
            catalogue.size,
            spread(delays),
        )
        idle(server)
        time.sleep(_SECONDS)
        ours = _rate_after_a_switch(server, redis.client)
        idle(server)
        theirs = _peer_rate(catalogue.size, redis.client)
        beside = f"{ours / theirs:.2f} × a faiss search of the towers' size alone, {theirs:,.0f} a second"
        yield Result("Feeds into Redis, with towers", catalogue.size, f"{ours:,.0f} a second", beside)


def _rate_after_a_switch(server: Any, redis: Any) -> float:
    """A new model ranks every feed again, before any other list. There are more than fit into the time."""

    def written() -> int:
        return redis.info("commandstats")["cmdstat_set"]["calls"]

    server.client.post("/models", params={"use": server.status()["model_version"]}, timeout=None)
    before, start = written(), time.perf_counter()
    time.sleep(_SECONDS)
    count, taken = written() - before, time.perf_counter() - start
    assert count < server.status()["readers"], "other lists were counted too"
    return count / taken


def _delays(traffic: Traffic, redis: Any, prefix: str) -> list[float]:
    """A reader opens the first item of their feed, which must then leave it. Others act meanwhile."""
    delays, others, start, sent = [], traffic.feedback(_RATE * 10 * _PROBES), time.perf_counter(), 0
    for reader in traffic.readers[-_PROBES:]:
        if not (stored := redis.get(key := f"{prefix}:feed:default:{reader}")):
            continue
        first, acted = json.loads(stored)[0]["id"], time.perf_counter()
        traffic.produce("feedback", traffic.visit(reader, [first]))
        arrived = None
        while not arrived or time.perf_counter() < acted + 0.5:
            due = int((time.perf_counter() - start) * _RATE)
            traffic.produce("feedback", others[sent:due], wait=False)
            sent = due
            if not arrived and first not in {entry["id"] for entry in json.loads(redis.get(key))}:
                arrived = time.perf_counter()
            time.sleep(0.005)
        delays.append(arrived - acted)
    return delays


def _peer_rate(size: int, redis: Any) -> float:
    """The usual batch job: each reader's nearest items by dot product, with no other source and no ranker."""
    settings, rng = Settings(), np.random.default_rng(0)
    index = faiss.IndexFlatIP(settings.train.dimensions)
    index.add(rng.standard_normal((size, index.d), np.float32))
    readers, start = rng.standard_normal((_PEER_READERS, index.d), np.float32), time.perf_counter()
    for first in range(0, _PEER_READERS, _PEER_BATCH):
        scores, rows = index.search(readers[first : first + _PEER_BATCH], settings.top_k)
        with redis.pipeline() as transaction:
            for reader, entries in enumerate(zip(rows.tolist(), scores.tolist(), strict=True), first):
                listed = [{"id": str(row), "score": score} for row, score in zip(*entries, strict=True)]
                transaction.set(f"peer:{reader}", json.dumps(listed))
            transaction.execute()
    return _PEER_READERS / (time.perf_counter() - start)
