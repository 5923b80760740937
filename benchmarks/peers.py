"""Vector indexes. They find a new item's own neighbours, and leave all other stored lists as they were."""

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray
from usearch.index import Index

from benchmarks.catalogue import DIMENSIONS, Catalogue, in_parts
from benchmarks.timing import Result, duration, each, progress, seconds
from recsys_core.text.vectors import Vector
from tests.servers.processes import RedisServer

TOP_K, THREADS = 50, 2
SAMPLE = 4_096

# Adds vectors under these numbers; and finds the best for one.
Peer = tuple[Callable[[range, Vector], object], Callable[[Vector], Any]]


class Flat:
    """Exact search. Each figure is the better of one thread and two."""

    def __init__(self, catalogue: Catalogue, newcomers: int) -> None:
        self.vectors = catalogue.vectors(range(catalogue.size))
        self.new = catalogue.vectors(range(catalogue.size, catalogue.size + newcomers))
        self._index = faiss.IndexFlatIP(DIMENSIONS)
        self._index.add(self.vectors)
        batch = self._best(lambda: seconds(lambda: self.search(self.vectors[:SAMPLE])))
        self.rebuild = batch * catalogue.size / SAMPLE  # every batch takes the same time

    def search(self, vectors: Vector, count: int = TOP_K) -> tuple[Vector, NDArray[np.int64]]:
        return self._index.search(vectors, count)  # type: ignore[no-any-return]

    def search_time(self) -> float:
        return self._best(lambda: mean(each(self.search, self.new[:12, None])[2:]))

    def sharded_search_time(self) -> float:
        """With the vectors split between two indexes, which a thread each searches."""
        faiss.omp_set_num_threads(1)
        shards: Any = faiss.IndexShards(DIMENSIONS, True)
        for _ in range(THREADS):
            shards.add_shard(faiss.IndexFlatIP(DIMENSIONS))
        shards.add(self.vectors)
        return mean(each(lambda vector: shards.search(vector, TOP_K), self.new[:102, None])[2:])

    def outdated_share(self) -> float:
        """Of a sample of stored lists, those in which one of the new items belongs."""
        last = self.search(self.vectors[:SAMPLE], TOP_K + 1)[0][:, -1]
        return float(((self.vectors[:SAMPLE] @ self.new.T).max(axis=1) > last).mean())

    @staticmethod
    def _best(measure: Callable[[], float]) -> float:
        times = []
        for threads in (THREADS, 1):
            faiss.omp_set_num_threads(threads)
            times.append(measure())
        return min(times)


def _faiss_hnsw() -> Peer:
    faiss.omp_set_num_threads(THREADS)
    index: Any = faiss.IndexHNSWFlat(DIMENSIONS, 16, faiss.METRIC_INNER_PRODUCT)
    index.hnsw.efConstruction, index.hnsw.efSearch = 128, 100
    return lambda _, vectors: index.add(vectors), lambda vector: index.search(vector[None], TOP_K)[1][0]


def _usearch() -> Peer:
    index = Index(ndim=DIMENSIONS, metric="cos", expansion_search=100)
    return (
        lambda numbers, vectors: index.add(np.array(numbers), vectors, threads=THREADS),
        lambda vector: index.search(vector, TOP_K).keys,
    )


def _vector_set(client: Any) -> Peer:
    def add(numbers: range, vectors: Vector) -> None:
        with client.pipeline(transaction=False) as pipeline:
            for number, vector in zip(numbers, vectors, strict=True):
                pipeline.execute_command("VADD", "items", "FP32", vector.tobytes(), number, "EF", 128)
            pipeline.execute()

    return add, lambda vector: client.execute_command(
        "VSIM", "items", "FP32", vector.tobytes(), "COUNT", TOP_K, "EF", 100
    )


def measure(flat: Flat, approximate: bool) -> Iterator[Result]:
    size = len(flat.vectors)
    stale = f"{flat.outdated_share():.0%} of lists out of date after {len(flat.new):,}"
    yield Result("Peer: faiss flat, one search", size, duration(flat.search_time()), f"recall 1; {stale}")
    yield Result("Peer: faiss flat in two shards, one search", size, duration(flat.sharded_search_time()))
    yield Result(
        f"Peer: a full rebuild with faiss flat, from {SAMPLE:,} lists",
        size,
        duration(flat.rebuild),
        "none out of date when it ends",
    )
    if not approximate:
        return
    with TemporaryDirectory() as folder, RedisServer(Path(folder)) as redis:
        peers = {
            "faiss HNSW": _faiss_hnsw,
            "usearch": _usearch,
            "Redis vector set over loopback": lambda: _vector_set(redis.client),
        }
        for name, make in peers.items():
            progress(f"{size:,} items, {name}")
            time, recall = _publishing(make(), flat)
            yield Result(
                f"Peer: {name}, search and add", size, duration(time), f"recall {recall:.3f}; {stale}"
            )


def _publishing(peer: Peer, flat: Flat) -> tuple[float, float]:
    (add, search), size = peer, len(flat.vectors)
    for part in in_parts(range(size), 1_000):
        add(part, flat.vectors[part.start : part.stop])
    truths = flat.search(flat.new)[1].tolist()
    recall = mean(
        len({*map(int, search(vector))} & {*truth}) / TOP_K
        for vector, truth in zip(flat.new, truths, strict=True)
    )

    def publish(number: int) -> None:
        search(flat.new[number])
        add(range(size + number, size + number + 1), flat.new[number : number + 1])

    return mean(each(publish, range(len(flat.new)))), recall
