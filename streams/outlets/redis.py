"""Keeps Redis equal to the store. Each write is one transaction, which fails if a token changed meanwhile."""

import logging
from typing import Any

from redis import AuthenticationError, Redis, RedisError, WatchError
from redis.backoff import NoBackoff
from redis.retry import Retry

from recsys_core.pipeline.state import State
from schemas.errors import UnavailableError, UsageError
from streams.health import Health
from streams.outlets.base import Progress
from streams.outlets.claims import Claim, Finding
from streams.outlets.content_keys import ContentKeys
from streams.outlets.keys import Keys, Values
from streams.outlets.reader_keys import ReaderKeys
from streams.outlets.refill import Refill

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 3


class RedisOutlet:
    def __init__(self, state: State, url: str, claim: Claim, progress: Progress, take_over: bool) -> None:
        self._state, self._prefix, self._claim = state, state.settings.prefix, claim
        self._progress, self._take_over = progress, take_over
        self.health = Health("Redis")
        try:
            self._redis: Any = Redis.from_url(
                url,
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )
            self._redis.connection_pool.make_connection()  # checks the URL's options, and does not connect
        except (ValueError, TypeError):  # its message may quote a password
            raise UsageError("--redis takes a URL such as redis://:password@localhost:6379/0") from None
        # Content is taken last, so that a publish does not wait for the feeds of the same write.
        self._families: list[Keys] = [ReaderKeys(state), ContentKeys(state)]
        self._refill: Refill | None = None

    def deliver(self) -> bool:
        try:
            with self._redis.pipeline() as transaction:
                transaction.watch(*(keys := self._claim.keys()))
                finding = self._judge(transaction, keys)
                more = (
                    self._start_over(transaction, finding)
                    if finding.stale
                    else self._write(transaction, finding)
                )
        except WatchError:
            more = True
        except AuthenticationError:
            self.health.down("it refuses the password in --redis, or needs one")
            return False
        except RedisError as error:
            self.health.down(error)
            return False
        finally:
            self._settle(delivered=False)
        self.health.up()
        return more

    def in_step(self) -> bool:
        try:
            return not self._judge(self._redis, self._claim.keys()).stale and not self._refill
        except RedisError as error:
            raise UnavailableError(f"Redis: {error}") from error

    def waiting(self) -> int:
        return sum(keys.waiting() for keys in self._families)

    def _judge(self, redis: Any, keys: list[str]) -> Finding:
        found = ((value or b"").decode(errors="replace") for value in redis.mget(keys))
        return self._claim.judge(dict(zip(keys, found, strict=True)))

    def _write(self, transaction: Any, finding: Finding) -> bool:
        before, refill = self.waiting(), self._refill
        values = refill.step(finding.parts) if refill else {}
        values |= {key: value for keys in self._families for key, value in keys.take(finding.parts).items()}
        if values:
            self._queue(transaction, values)
            self._execute(transaction, finding.parts)
        else:
            self._settle(delivered=True)  # what was taken is not for us to write
        if refill:
            refill.advance()
            if refill.done:
                with self._state.changing():
                    self._refill, self._state.store.refill_due.value = None, False
        return bool(values or refill) or 0 < self.waiting() < before

    def _queue(self, transaction: Any, values: Values) -> None:
        transaction.multi()
        for key, value in values.items():
            if value is None:
                transaction.delete(key)
            elif value.expires_at is None:
                transaction.set(key, value.json)
            else:
                transaction.set(key, value.json, pxat=max(1, int(value.expires_at * 1000)))

    def _start_over(self, transaction: Any, finding: Finding) -> bool:
        if finding.foreign and not self._take_over:
            raise UsageError(
                f"the Redis keys under {self._prefix!r} are written from another data folder. Choose "
                "another prefix in the settings, or pass --take-over to replace them with this store's."
                + " To join those workers instead, start from a backup of one."
                * self._state.shared
            )
        # A store that is behind could bring back a takedown. Until it is whole, the old lists are the better.
        if not (
            finding.intact or (self._progress.is_whole() if finding.foreign else self._progress.is_safe())
        ):
            sound = finding.parts - finding.stale
            return bool(sound) and self._write(transaction, Finding(sound, frozenset()))
        store = self._state.store
        whole = not finding.intact or store.refill_due.value
        if whole:
            log.info("Redis: writing all our keys, and removing any others among them")
        families = [keys for keys in self._families if whole or not keys.durable]
        unfinished = self._refill.parts if self._refill else frozenset()
        self._refill = Refill(self._state, self._redis, families, finding.stale | unfinished)
        with self._state.changing():
            store.refill_due.value = whole  # so that a restart does not take Redis for complete
        transaction.multi()
        self._execute(transaction, finding.stale)
        self._take_over = False  # once is enough; two servers must not take turns
        return True

    def _execute(self, transaction: Any, parts: frozenset[int]) -> None:
        transaction.mset(tokens := self._claim.tokens(parts))
        transaction.execute()
        with self._state.changing():
            self._settle(delivered=True)
            self._claim.written(tokens)
            self._state.commit()

    def _settle(self, delivered: bool) -> None:
        with self._state.changing():
            for keys in self._families:
                keys.settle(delivered)
