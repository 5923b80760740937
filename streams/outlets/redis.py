"""Keeps Redis equal to the store. Each write is one transaction, which fails if a token changed meanwhile."""

import logging
import math
import time
from functools import cached_property
from typing import Any

from redis import AuthenticationError, OutOfMemoryError, ReadOnlyError, RedisError, WatchError

from recsys_core.pipeline.state import State
from schemas.errors import UnavailableError
from streams.health import Health
from streams.outlets.base import Progress
from streams.outlets.claims import Claim, Finding, Tokens
from streams.outlets.content_keys import ContentKeys
from streams.outlets.deletions import Deletions
from streams.outlets.keys import Keys, Values
from streams.outlets.reader_keys import ReaderKeys
from streams.outlets.redis_server import RedisServer
from streams.outlets.refill import Refill
from streams.outlets.repair import Repair
from streams.outlets.strays import has_any_key
from streams.outlets.take_over import TakeOver

log = logging.getLogger(__name__)

_RECENT_SECONDS = 5  # shorter than it takes a silent worker to lose its parts
_REFILL_REST_SECONDS = 600
_BACKLOG = 1_000  # repair waits while more keys than this do
_FULL = "it is full (maxmemory), so keys are deleted but not written; give it more memory"
_REPLICA = "it is a replica, not the primary"


class RedisOutlet:
    def __init__(
        self, state: State, url: str, claim: Claim, progress: Progress, take_over: bool | str
    ) -> None:
        self._state, self._claim, self._progress = state, claim, progress
        self.health = Health("Redis")
        self._server = RedisServer(url, state.settings.prefix)
        self._take_over = TakeOver(state, take_over)
        # Content is taken last, so that a publish does not wait for the feeds of the same write.
        self._families: list[Keys] = [ReaderKeys(state), ContentKeys(state)]
        self._deletions = Deletions(state, self._server.client, self._families)
        self._repair = Repair(self._server, state.settings.prefix, self._families)
        self._refill: Refill | None = None
        self._held = frozenset[int]()  # the parts that were in order when we last looked
        self._looked_at = self._refilled_for_loss_at = -math.inf

    def deliver(self) -> bool:
        try:
            self._server.require_writable()
            self._repair.read_info()
            self.health.warn(self._repair.warnings())
            with self._server.client.pipeline() as transaction:
                transaction.watch(*(keys := [*self._claim.keys(), self._take_over.key]))
                return self._deliver(transaction, self._server.read(keys, transaction))
        except WatchError:
            return True
        except RedisError as error:
            self._held = frozenset()
            self._server.reconnect()
            self.health.down(_cause(error))
            return False
        finally:
            self._settle(delivered=False)

    def in_step(self) -> bool:
        try:
            self._server.require_writable()
            if self._server.info("replication").get("role") == "slave":  # one that takes writes
                raise ReadOnlyError
            return not self._claim.judge(self._server.read(self._claim.keys())).stale and not self._refill
        except RedisError as error:
            self._server.reconnect()
            raise UnavailableError(f"Redis: {_cause(error)}") from error

    def waiting(self) -> int:
        return sum(keys.waiting() for keys in self._families)

    def _deliver(self, transaction: Any, found: Tokens) -> bool:
        finding = self._judge(found)
        starts_over = bool(finding.stale) and self._may_start_over(finding, found)
        parts = finding.parts if starts_over else finding.parts - finding.stale
        try:
            if starts_over:
                transaction.multi()
                self._execute(transaction, self._tokens(finding.stale, found))
                self._start_over(finding)
                more = True
            else:
                more = bool(parts or not finding.stale) and self._write(transaction, finding, found)
        except OutOfMemoryError:
            self._settle(delivered=False)
            self.health.down(_FULL)
            return self._delete_while_full(parts, found, finding if starts_over else None)
        self.health.up()
        return more

    def _judge(self, found: Tokens) -> Finding:
        finding, now = self._claim.judge(found), time.monotonic()
        if now > self._looked_at + _RECENT_SECONDS:
            self._held = frozenset()
            if finding.lost and self._state.shared:
                self._progress.start_again()  # the token that is gone may have been a successor's
        if finding.stale and finding.stale <= finding.lost & self._held and self._were_tokens_evicted():
            finding = finding._replace(stale=frozenset())
        self._held, self._looked_at = finding.parts - finding.stale, now
        return finding

    def _were_tokens_evicted(self) -> bool:
        """If so, writing every key again would only evict them again. Repair finds what else is gone."""
        self._repair.read_info(at_once=True)
        if "evicted_keys" in self._repair.info:
            return time.monotonic() < self._repair.evicted_at + _RECENT_SECONDS
        again = time.monotonic() < self._refilled_for_loss_at + _REFILL_REST_SECONDS
        return again and has_any_key(self._state, self._server.client, self._families)

    @cached_property
    def _found_keys_at_first(self) -> bool:
        return has_any_key(self._state, self._server.client, self._families)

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
        if not (finding.intact or (self._progress.is_whole() if foreign else self._progress.is_safe())):
            return False
        if not finding.intact:
            with self._state.changing():
                self._state.store.refill_due.value = (
                    True  # so that a restart does not take Redis for complete
                )
        return True

    def _start_over(self, finding: Finding) -> None:
        """Call it when our tokens are in Redis."""
        if whole := self._state.store.refill_due.value:
            log.info("Redis: writing all our keys, and removing any others among them")
        families = [keys for keys in self._families if whole or not keys.durable]
        unfinished = self._refill.parts if self._refill else frozenset()
        self._refill = Refill(self._state, self._server.client, families, finding.stale | unfinished)
        self._held = finding.parts
        if finding.lost:
            self._refilled_for_loss_at = time.monotonic()

    def _write(self, transaction: Any, finding: Finding, found: Tokens) -> bool:
        parts, before, refill = finding.parts - finding.stale, self.waiting(), self._refill
        values = refill.step(parts) if refill else {}
        values |= {key: value for keys in self._families for key, value in keys.take(parts).items()}
        if values or parts & finding.lost or (parts and self._take_over.record(found)):
            self._queue(transaction, values)
            self._execute(transaction, self._tokens(parts, found))
        else:
            self._settle(delivered=True)  # what was taken is not for us to write
        more = bool(values or refill) or 0 < self.waiting() < before
        if refill:
            refill.advance()
            if refill.done:
                with self._state.changing():
                    self._refill, self._state.store.refill_due.value = None, False
            return more
        with self._state.reading():
            if not (waiting := self.waiting()):
                self._deletions.forget()
        return (waiting < _BACKLOG and self._repair.step(parts)) or more

    def _delete_while_full(self, parts: frozenset[int], found: Tokens, unclaimed: Finding | None) -> bool:
        # A part that we have just gained needs its token even now, or its last owner would not be fenced.
        tokens = self._tokens(unclaimed.stale, found) if unclaimed else {}

        def delete(keys: list[bytes]) -> None:
            if (keys or tokens) and self._server.delete_while_full(found, keys, tokens) and unclaimed:
                self._written(tokens)
                self._start_over(unclaimed)

        return self._deletions.step(parts, delete)

    def _tokens(self, parts: frozenset[int], found: Tokens) -> Tokens:
        return {**self._claim.tokens(parts), **self._take_over.record(found)}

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
        with self._state.changing():
            self._settle(delivered=True)
            self._claim.written(tokens)
            self._take_over.claimed()
            self._state.commit()

    def _settle(self, delivered: bool) -> None:
        with self._state.changing():
            for keys in self._families:
                keys.settle(delivered)


def _cause(error: RedisError) -> str:
    if isinstance(error, AuthenticationError):
        return "it refuses the password in --redis, or needs one"
    if isinstance(error, ReadOnlyError):
        return _REPLICA
    return str(error).rpartition(" of pipeline caused error: ")[2]  # the command may name a reader
