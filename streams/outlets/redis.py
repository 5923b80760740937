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
from streams.outlets.keys import Keys
from streams.outlets.reader_keys import ReaderKeys

log = logging.getLogger(__name__)

_KEYS_AT_ONCE = 500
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
        self._families: list[Keys] = [ContentKeys(state), ReaderKeys(state)]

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
            return not self._judge(self._redis, self._claim.keys()).stale
        except RedisError as error:
            raise UnavailableError(f"Redis: {error}") from error

    def waiting(self) -> int:
        return sum(keys.waiting() for keys in self._families)

    def _judge(self, redis: Any, keys: list[str]) -> Finding:
        found = ((value or b"").decode(errors="replace") for value in redis.mget(keys))
        return self._claim.judge(dict(zip(keys, found, strict=True)))

    def _write(self, transaction: Any, finding: Finding) -> bool:
        before = self.waiting()
        values = {key: value for keys in self._families for key, value in keys.take(finding.parts).items()}
        if not values:
            self._settle(delivered=True)  # what was taken is not for us to write
            return 0 < self.waiting() < before
        transaction.multi()
        for key, value in values.items():
            if value is None:
                transaction.delete(key)
            elif value.expires_at is None:
                transaction.set(key, value.json)
            else:
                transaction.set(key, value.json, pxat=max(1, int(value.expires_at * 1000)))
        self._execute(transaction, finding.parts)
        return True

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
        if not finding.intact:
            log.info("Redis: writing all our keys, and removing any others among them")
        families = [keys for keys in self._families if not (finding.intact and keys.durable)]
        strays = [key for keys in families for key in self._strays(keys, finding.stale)]
        transaction.multi()
        for start in range(0, len(strays), _KEYS_AT_ONCE):
            transaction.unlink(*strays[start : start + _KEYS_AT_ONCE])
        self._execute(transaction, finding.stale)
        self._take_over = False  # once is enough; two servers must not take turns
        return True

    def _strays(self, keys: Keys, parts: frozenset[int]) -> list[bytes]:
        if (wanted := keys.outdate_all(parts)) is None:
            return []
        found = (
            key
            for kind in keys.kinds
            for key in self._redis.scan_iter(f"{self._prefix}:{kind}:*", count=10_000)
        )
        return [key for key in found if key not in wanted and keys.part_of(key) in parts]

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
