"""Keeps Redis equal to the store.

Each write leaves a fresh token in both. When the two differ, one of them was emptied or restored, and every
key is written again. A token also names the run that wrote it. A run that this store has never made means
another data folder, or a copy of ours.
"""

import logging
import secrets
from collections.abc import Callable
from typing import Any

from redis import AuthenticationError, Redis, RedisError, WatchError
from redis.backoff import NoBackoff
from redis.retry import Retry

from recsys_core.pipeline.state import State
from schemas.errors import UnavailableError, UsageError
from streams.health import Health
from streams.outlets.content_keys import ContentKeys
from streams.outlets.keys import Keys
from streams.outlets.reader_keys import ReaderKeys

log = logging.getLogger(__name__)

_KEYS_AT_ONCE = 500
_TIMEOUT_SECONDS = 3
_RUNS_KEPT = 10_000  # so many restarts may pass without a write to Redis


class RedisOutlet:
    def __init__(self, state: State, url: str, take_over_when: Callable[[], bool] | None = None) -> None:
        """Keys written from another store are replaced only with `take_over_when`, once it says so."""
        self._state, self._store, self._take_over_when = state, state.store, take_over_when
        self._prefix = state.settings.prefix
        self._token_key = f"{self._prefix}:writer"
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
        self._run = secrets.token_hex(8)
        with state.changing():
            self._store.delivery_runs.value = [*self._store.delivery_runs.value[-_RUNS_KEPT:], self._run]
            state.commit(sync=True)

    def deliver(self) -> bool:
        try:
            with self._redis.pipeline() as transaction:
                transaction.watch(self._token_key)
                token = self._text(transaction.get(self._token_key))
                more = (
                    self._write(transaction)
                    if self._is_current(token)
                    else self._start_over(transaction, token)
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
            return self._is_current(self._text(self._redis.get(self._token_key)))
        except RedisError as error:
            raise UnavailableError(f"Redis: {error}") from error

    def waiting(self) -> int:
        return sum(keys.waiting() for keys in self._families)

    def _is_current(self, token: str) -> bool:
        return token.startswith(self._run) and token == self._store.delivery_token.value

    def _write(self, transaction: Any) -> bool:
        values = {key: value for keys in self._families for key, value in keys.take().items()}
        if not values:
            return False
        transaction.multi()
        for key, value in values.items():
            if value is None:
                transaction.delete(key)
            elif value.expires_at is None:
                transaction.set(key, value.json)
            else:
                transaction.set(key, value.json, pxat=max(1, int(value.expires_at * 1000)))
        self._execute(transaction)
        return True

    def _start_over(self, transaction: Any, found: str) -> bool:
        if found and found.partition(":")[0] not in self._store.delivery_runs.value:
            if not self._take_over_when:
                raise UsageError(
                    f"the Redis keys under {self._prefix!r} are written from another data folder. Choose "
                    "another prefix in the settings, or pass --take-over to replace them with this store's."
                )
            if not self._take_over_when():  # until then, the old lists are better than none
                return False
        intact = bool(found) and found == self._store.delivery_token.value  # as our last run left it
        if not intact:
            log.info("Redis: writing all keys, and removing any others of ours")
        for keys in self._families:
            if not (intact and keys.durable):
                self._remove_strays(keys.kinds, keys.outdate_all())
        transaction.multi()
        self._execute(transaction)
        self._take_over_when = None  # once is enough; two servers must not take turns
        return True

    def _remove_strays(self, kinds: tuple[str, ...], wanted: set[bytes]) -> None:
        for kind in kinds:
            keys = self._redis.scan_iter(f"{self._prefix}:{kind}:*", count=1000)
            strays = [key for key in keys if key not in wanted]
            for start in range(0, len(strays), _KEYS_AT_ONCE):
                self._redis.unlink(*strays[start : start + _KEYS_AT_ONCE])

    def _execute(self, transaction: Any) -> None:
        token = f"{self._run}:{secrets.token_hex(8)}"
        transaction.set(self._token_key, token)
        transaction.execute()
        with self._state.changing():
            self._settle(delivered=True)
            self._store.delivery_token.value = token
            self._state.commit()

    def _settle(self, delivered: bool) -> None:
        with self._state.changing():
            for keys in self._families:
                keys.settle(delivered)

    @staticmethod
    def _text(value: bytes | None) -> str:
        return (value or b"").decode(errors="replace")
