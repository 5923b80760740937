"""Limits on how long, and how many, clients may keep the server waiting.

uvicorn times out only the silence after an answer, and its `limit_concurrency` closes no idle connection.
"""

import asyncio
import heapq
import logging
import math
import sys
import time
from functools import cache
from operator import attrgetter

from streams.server.protocol import BoundedProtocol

log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 20
_KEEP_ALIVE_SECONDS = 5
_LEAST_BYTES_PER_SECOND = 1_000
_MOST_CONNECTIONS = 4_096
# For the store's 256 files, Kafka, Redis, the trainer, and connections that are accepted but not counted yet.
_reserved_files = 576
_PARTITION_FILES = 64 * 40  # with --share, if one worker has every partition


def reserve_files_for_partitions() -> None:
    """Call it before the limit is first asked for."""
    global _reserved_files
    _reserved_files += _PARTITION_FILES


@cache
def connection_limit() -> int:
    """Raise the limit on open files as far as is needed and allowed, and say how many connections fit."""
    if sys.platform == "win32":  # sockets do not count as files there
        return _MOST_CONNECTIONS
    import resource

    wanted = _MOST_CONNECTIONS + _reserved_files
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    files = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return max(files - _reserved_files, files // 8)


class Connection(BoundedProtocol):
    """Its clock runs only while it is the client's turn, so an answer may take as long as it needs."""

    _due: float
    _idle_since = math.inf  # from an answer until the client sends more

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._restart_clock()
        if len(self.connections) > connection_limit():
            self._make_room()

    def data_received(self, data: bytes) -> None:
        self._idle_since = math.inf
        if self._in_body():  # a body earns time as it arrives, but cannot save it up
            earned = len(data) / _LEAST_BYTES_PER_SECOND
            self._due = min(self._due + earned, time.monotonic() + _PATIENCE_SECONDS)
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._restart_clock()
        self._idle_since = math.inf if self.pipeline else time.monotonic()
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        if self.answering and (self.answering.more_body or not self.answering.response_complete):
            # A route answers too, and the client could take this answer for that one.
            self._drop()
        else:
            super().send_400_response(msg)

    def close_if_overdue(self) -> None:
        if not self._waits_for_client():
            self._restart_clock()
        elif self._due < time.monotonic():
            self._drop()
        elif self._idle_since + _KEEP_ALIVE_SECONDS < time.monotonic():
            self.transport.close()

    def _make_room(self) -> None:
        """Those that have stalled longest give way, a tenth at once since finding them takes a scan."""
        _warn_once_of_limit()
        stalled = (
            other
            for other in self.connections
            if isinstance(other, Connection)
            and other._waits_for_client()
            and not (other._in_body() and other._has_token())
        )
        for other in heapq.nsmallest(1 + connection_limit() // 10, stalled, key=attrgetter("_due")):
            other._drop()

    def _waits_for_client(self) -> bool:
        if self.transport.get_write_buffer_size():
            return not self._has_token()  # an export may be piped into a pager
        if self._in_body():
            return not self.flow.read_paused
        return not self.answering or self.answering.response_complete

    def _in_body(self) -> bool:
        return bool(self.answering and self.answering.more_body and not self.answering.response_complete)

    def _has_token(self) -> bool:
        return bool(self.answering and self.answering.scope["state"].get("caller"))

    def _restart_clock(self) -> None:
        self._due = time.monotonic() + _PATIENCE_SECONDS

    def _drop(self) -> None:
        self.connections.discard(self)
        self.abandon_answer()
        self.transport.abort()  # `close` would wait for the client to read


@cache
def _warn_once_of_limit() -> None:
    log.warning("%d connections are open, which is the limit; stalled ones give way", connection_limit())
