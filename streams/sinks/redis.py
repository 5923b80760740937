"""Keeps Redis equal to the lists. Each write is one transaction, which fails if a token changed meanwhile."""

import logging
import math
import time
from collections import deque
from functools import cached_property
from typing import Any, Protocol

from redis import AuthenticationError, OutOfMemoryError, ReadOnlyError, RedisError, WatchError

from recsys_core.content.catalogue import CatalogueChanges
from recsys_core.readers.store import Reader
from schemas.errors import UnavailableError
from streams.health import Health
from streams.sinks.content_keys import ContentKeys
from streams.sinks.deletions import Deletions
from streams.sinks.fencing import Fence, Finding, Tokens, WriterStore
from streams.sinks.keys import Family, Queue, Values
from streams.sinks.reader_keys import ReaderKeys
from streams.sinks.redis_server import RedisServer
from streams.sinks.refill import Refill
from streams.sinks.repair import Repair
from streams.sinks.scrub import Scrub
from streams.sinks.strays import Strays
from streams.sinks.take_over import TakeOver

log = logging.getLogger(__name__)

_RECENT_SECONDS = 5  # shorter than it takes a silent worker to lose its partitions
_REFILL_REST_SECONDS = 600
_BACKLOG = 1_000  # repair waits while more keys than this do
_FULL = "it is full (maxmemory), so keys are deleted but not written; give it more memory"
_REPLICA = "it is a replica, not the primary"


class Progress(Protocol):
    """How far the worker has come with what its sources held when it started, or last gained partitions."""

    def start_again(self) -> None: ...

    def is_safe(self) -> bool:
        """All of it is merged, and no takedown waits."""

    def is_whole(self) -> bool:
        """Also, every item has its lists."""


class RedisSink:
    name, seconds = "redis", 1.0

    def __init__(
        self,
        url: str,
        store: WriterStore,
        fence: Fence,
        take_over: TakeOver,
        progress: Progress,
        content: ContentKeys,
        readers: ReaderKeys,
    ) -> None:
        self._store, self._fence, self._take_over, self._progress = store, fence, take_over, progress
        self.health, self._server = Health("Redis"), RedisServer(url, store.prefix)
        self._content, self._readers = content, readers
        self._families: list[Family] = [readers, content]
        self._strays = Strays(self._server.client, store.prefix, self._families)
        self._deletions, self._scrub = Deletions(self._strays, readers.contexts), Scrub(self._server, readers)
        # Of two values for one key, the later queue's is the newer.
        self._queues: list[Queue] = [self._scrub, self._deletions, *self._families]
        self._repair = Repair(self._server, store.prefix, self._families)
        self._inbox: deque[CatalogueChanges | list[str]] = deque()  # from other threads
        self._is_stalled = False
        self._refill: Refill | None = None
        self._held = frozenset[int]()  # the partitions that were in order when we last looked
        self._looked_at = self._refilled_for_loss_at = -math.inf

    def items_changed(self, changes: CatalogueChanges) -> None:
        self._inbox.append(changes)

    def readers_changed(self, readers: list[Reader]) -> None:
        if gone := [reader.id for reader in readers if not reader.pages]:
            self._inbox.append(gone)

    def is_due(self) -> bool:
        return bool(self._inbox or (self._readers.feeds.outbox and not self._is_stalled))

    def step(self) -> bool:
        """An outage loses nothing."""
        while self._inbox:
            self._hear(self._inbox[0])
            self._inbox.popleft()
        self._is_stalled = True  # unless it gets as far as a write
        try:
            self._server.require_writable()
            self._repair.read_info()
            self.health.warn(self._repair.warnings())
            with self._server.client.pipeline() as transaction:
                transaction.watch(*(keys := [*self._fence.keys(), self._take_over.key]))
                return self._deliver(transaction, self._server.read(keys, transaction))
        except WatchError:
            return True
        except RedisError as error:
            self._held = frozenset()
            self._server.reconnect()
            self.health.down(_cause(error))
            return False

    def in_step(self) -> bool:
        try:
            self._server.require_writable()
            if self._server.info("replication").get("role") == "slave":  # one that takes writes
                raise ReadOnlyError
            return not self._fence.judge(self._server.read(self._fence.keys())).stale and not self._refill
        except RedisError as error:
            self._server.reconnect()
            raise UnavailableError(f"Redis: {_cause(error)}") from error

    def waiting(self) -> int:
        return len(self._inbox) + sum(queue.waiting() for queue in self._queues)

    def _hear(self, news: CatalogueChanges | list[str]) -> None:
        if isinstance(news, list):
            self._deletions.readers_gone(news)
            return
        self._content.add(news)
        self._deletions.items_gone(news.left, news.languages_left)
        if news.left:
            self._scrub.request(news.left)

    def _deliver(self, transaction: Any, found: Tokens) -> bool:
        finding = self._judge(found)
        starts_over = bool(finding.stale) and self._may_start_over(finding, found)
        partitions = finding.partitions if starts_over else finding.partitions - finding.stale
        try:
            if starts_over:
                transaction.multi()
                self._execute(transaction, self._tokens(finding.stale, found))
                self._start_over(finding)
                more = True
            else:
                more = bool(partitions or not finding.stale) and self._write(transaction, finding, found)
        except OutOfMemoryError:
            self.health.down(_FULL)
            return self._delete_while_full(partitions, found, finding if starts_over else None)
        self.health.up()
        return more

    def _judge(self, found: Tokens) -> Finding:
        finding, now = self._fence.judge(found), time.monotonic()
        if now > self._looked_at + _RECENT_SECONDS:
            self._held = frozenset()
            if finding.lost and self._take_over.shared:
                self._progress.start_again()  # the token that is gone may have been a successor's
        if finding.stale and finding.stale <= finding.lost & self._held and self._were_tokens_evicted():
            finding = finding._replace(stale=frozenset())
        self._held, self._looked_at = finding.partitions - finding.stale, now
        return finding

    def _were_tokens_evicted(self) -> bool:
        """If so, writing every key again would only evict them again. Repair finds what else is gone."""
        self._repair.read_info(at_once=True)
        if "evicted_keys" in self._repair.info:
            return time.monotonic() < self._repair.evicted_at + _RECENT_SECONDS
        again = time.monotonic() < self._refilled_for_loss_at + _REFILL_REST_SECONDS
        return again and self._strays.has_any_key()

    @cached_property
    def _found_keys_at_first(self) -> bool:
        return self._strays.has_any_key()

    def _may_start_over(self, finding: Finding, found: Tokens) -> bool:
        foreign = finding.foreign
        # Keys whose `writer` was evicted are still someone's.
        if finding.unsigned and not self._take_over.wrote_last and self._found_keys_at_first:
            if self._server.read(list(found)) != found:
                raise WatchError  # a fellow worker has just begun to write
            foreign = True
        if foreign:
            self._take_over.require_permission(found)
        # A store that is behind could bring back a takedown. Until it is whole, the old lists are the better.
        return finding.intact or (self._progress.is_whole() if foreign else self._progress.is_safe())

    def _start_over(self, finding: Finding) -> None:
        """Call it when our tokens are in Redis."""
        log.info("Redis: writing all our keys, and removing any others among them")
        unfinished = self._refill.partitions if self._refill else frozenset()
        self._refill = Refill(self._strays, self._families, finding.stale | unfinished)
        self._scrub.request()
        self._held = finding.partitions
        if finding.lost:
            self._refilled_for_loss_at = time.monotonic()

    def _write(self, transaction: Any, finding: Finding, found: Tokens) -> bool:
        partitions, before, refill = finding.partitions - finding.stale, self._content.waiting(), self._refill
        values = refill.step(partitions) if refill else {}
        values |= {key: value for queue in self._queues for key, value in queue.take(partitions).items()}
        if values or partitions & finding.lost or (partitions and self._take_over.record(found)):
            self._queue(transaction, values)
            self._execute(transaction, self._tokens(partitions, found))
        for queue in self._queues:
            queue.delivered()
        self._is_stalled = False
        more = bool(values or refill or self._scrub.waiting()) or 0 < self._content.waiting() < before
        if refill:
            refill.advance()
            self._refill = None if refill.done else refill
            return more
        return (self.waiting() < _BACKLOG and self._repair.step(partitions)) or more

    def _delete_while_full(
        self, partitions: frozenset[int], found: Tokens, unclaimed: Finding | None
    ) -> bool:
        # A partition that we have just gained needs its token even now, to fence its last owner.
        tokens = self._tokens(unclaimed.stale, found) if unclaimed else {}

        def delete(keys: list[bytes]) -> None:
            if (keys or tokens) and self._server.delete_while_full(found, keys, tokens) and unclaimed:
                self._written(tokens)
                self._start_over(unclaimed)

        return self._deletions.step_while_full(partitions, delete)

    def _tokens(self, partitions: frozenset[int], found: Tokens) -> Tokens:
        return {**self._fence.tokens(partitions), **self._take_over.record(found)}

    def _queue(self, transaction: Any, values: Values) -> None:
        transaction.multi()
        for key, value in values.items():
            if value is None:
                transaction.delete(key)
            elif value.expires_at is None:
                transaction.set(key, value.json)
            else:
                transaction.set(key, value.json, pxat=max(1, int(value.expires_at * 1000)))

    def _execute(self, transaction: Any, tokens: Tokens) -> None:
        transaction.mset(tokens)
        transaction.execute()
        self._written(tokens)

    def _written(self, tokens: Tokens) -> None:
        self._fence.written(tokens)
        self._take_over.claimed()
        self._store.transaction.commit()


def _cause(error: RedisError) -> str:
    if isinstance(error, AuthenticationError):
        return "it refuses the password in --redis, or needs one"
    if isinstance(error, ReadOnlyError):
        return _REPLICA
    return str(error).rpartition(" of pipeline caused error: ")[2]  # the command may name a reader
