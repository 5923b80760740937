"""The panel's reads as a graph between readers and items, in which a feed finds similar readers."""

import math
import threading
import time
from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from recsys_core import kernels
from recsys_core.kernels.shapes import READ, Reads, ReadsByItem
from recsys_core.readers.changes import panel_limit
from recsys_core.similarity.index import ContentIndex

# A small graph is always current. Making a larger one takes a few percent of the time until the next.
_ALWAYS_CURRENT_READS, _REST_PER_READ = 100_000, 1e-6


class Graph(NamedTuple):
    by_reader: Reads
    by_item: ReadsByItem
    until: float = math.inf  # in a replay, later reads are not to be seen


def graph_of(trails: dict[int, bytes], index: ContentIndex) -> Graph:
    keys = sorted(trails)
    packed = [trails[key] for key in keys]
    bounds = np.array([0, *accumulate(map(len, packed))]) // READ.itemsize
    reads = np.frombuffer(bytearray().join(packed), READ)
    rows = index.find(reads["item"])
    kept = np.flatnonzero(rows >= 0)
    by_reader = Reads(
        np.array(keys, np.uint64),
        kept.searchsorted(bounds),
        rows[kept],
        reads["at"][kept],
        reads["outcome"][kept],
    )
    return Graph(by_reader, ReadsByItem(*kernels.retrieval.by_item(by_reader, index.size)))


class Panel:
    """Keeps the graph in step with the stored trails and the index. Any thread may call it."""

    def __init__(
        self, stored: Callable[[], Iterable[tuple[int, bytes]]], returning: Callable[[], int]
    ) -> None:
        self._stored, self._returning, self._lock = stored, returning, threading.Lock()
        self._trails: dict[int, bytes] | None = None  # loaded when first needed
        self._graph: Graph | None = None
        self._made_from, self._changes, self._rests_until = (-1, -1, -1), 0, 0.0
        self._hashes = np.zeros(0, np.uint64)  # of the rows' items in the graph
        self._making = threading.Lock()

    def update(self, trails: dict[int, bytes | None]) -> None:
        """Call it once these are committed."""
        with self._lock:
            self._changes += bool(trails)
            if self._trails is not None:
                for key, trail in trails.items():
                    self._trails.pop(key, None)
                    if trail:
                        self._trails[key] = trail
        if not all(trails.values()):  # they may have been erased
            with self._making:
                self._graph = None

    def graph(self, index: ContentIndex) -> Graph:
        with self._making:
            limit = panel_limit(self._returning())
            source = self._changes, index.revision, limit
            if not self._graph or (source != self._made_from and not self._may_rest(index)):
                self._graph, self._made_from = graph_of(self._members(limit), index), source
                self._hashes = index.hashes[: index.size].copy()
                reads = len(self._graph.by_reader.rows)
                self._rests_until = time.monotonic() + (reads - _ALWAYS_CURRENT_READS) * _REST_PER_READ
            return self._graph

    def _may_rest(self, index: ContentIndex) -> bool:
        """Not once an item has left its row, which another may take."""
        known = self._hashes[: index.size]
        return (
            time.monotonic() < self._rests_until and not (known * (known != index.hashes[: len(known)])).any()
        )

    def _members(self, limit: int) -> dict[int, bytes]:
        """The store may still have some who were admitted while the site was smaller."""
        with self._lock:
            if self._trails is None:
                self._trails = dict(self._stored())
            return {key: trail for key, trail in self._trails.items() if key < limit}
