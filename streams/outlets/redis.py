"""Keeps Redis equal to the store.

Each write leaves a fresh token in both. When the two differ, one of them was emptied or restored, and every
key is written again. A token also names the run that wrote it. A run that this store has never made means
another data folder, or a copy of ours.
"""

import logging
import secrets
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, get_args

import msgspec
from redis import AuthenticationError, Redis, RedisError, WatchError
from redis.backoff import NoBackoff
from redis.retry import Retry

from recsys_core.pipeline.state import State
from recsys_core.similarity.plain import POINTS
from recsys_core.store.entries import Mark, MarkKind
from schemas.errors import UnavailableError, UsageError
from streams.health import Health

log = logging.getLogger(__name__)

_KEYS_AT_ONCE = 500
_TIMEOUT_SECONDS = 3
_RUNS_KEPT = 10_000  # so many restarts may pass without a write to Redis


class _Value(NamedTuple):
    json: bytes
    expires_at: float | None = None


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
                    self._write_marked(transaction)
                    if self._is_ours(token)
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
            with self._state.changing():
                self._state.marks.give_back()
        self.health.up()
        return more

    def in_step(self) -> bool:
        try:
            return self._is_ours(self._text(self._redis.get(self._token_key)))
        except RedisError as error:
            raise UnavailableError(f"Redis: {error}") from error

    def waiting(self) -> int:
        return len(self._state.marks)

    def _is_ours(self, token: str) -> bool:
        return bool(token) and token == self._store.delivery_token.value

    def _write_marked(self, transaction: Any) -> bool:
        with self._state.changing():
            values = {self._key(mark): self._value(mark) for mark in self._state.marks.take(_KEYS_AT_ONCE)}
        if not values and self._store.delivery_token.value.startswith(self._run):
            return False
        transaction.multi()
        for key, value in values.items():
            if value is None:
                transaction.delete(key)
            elif value.expires_at is None:
                transaction.set(key, value.json)
            else:
                transaction.set(key, value.json, pxat=max(1, int(value.expires_at * 1000)))
        token = self._execute(transaction)
        with self._state.changing():
            self._state.marks.delivered()
            self._store.delivery_token.value = token
            self._state.commit()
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
        with self._state.reading():
            marks = list(self._all_marks())
        log.info("Redis: writing all %d keys, and removing any others of ours", len(marks))
        wanted = {self._key(mark) for mark in marks}
        for kind in get_args(MarkKind):
            keys = self._redis.scan_iter(f"{self._prefix}:{kind}:*", count=1000)
            strays = [key for key in keys if key not in wanted]
            for start in range(0, len(strays), _KEYS_AT_ONCE):
                self._redis.unlink(*strays[start : start + _KEYS_AT_ONCE])
        transaction.multi()
        token = self._execute(transaction)
        with self._state.changing():
            self._state.marks.add_behind(marks)
            self._store.delivery_token.value = token
            self._state.commit(sync=True)
        self._take_over_when = None  # once is enough; two servers must not take turns
        return True

    def _execute(self, transaction: Any) -> str:
        token = f"{self._run}:{secrets.token_hex(8)}"
        transaction.set(self._token_key, token)
        transaction.execute()
        return token

    def _all_marks(self) -> Iterator[Mark]:
        index = self._state.index
        for context in index.members:
            for id in index.ids[: index.size][index.facet(context, None)].tolist():
                yield from (Mark("similar", context, id), Mark("item", context, id))

    def _key(self, mark: Mark) -> bytes:
        return f"{self._prefix}:{mark.kind}:{mark.context}:{mark.id}".encode()

    def _value(self, mark: Mark) -> _Value | None:
        """What the key should hold now, or None if it should not exist."""
        index = self._state.index
        row = index.rows.get(mark.id)
        if row is None or mark.context not in index.contexts_of(row):
            return None
        if mark.kind == "item":
            item = self._store.items[mark.id]
            return _Value(item.card().model_dump_json().encode(), item.display.expires_at)
        lists = self._state.neighbours.lists[mark.context]
        if not lists.has(row):
            return None
        rows, points = (array[: lists.top_k] for array in lists.get(row))
        entries = zip(index.ids[rows].tolist(), (points / POINTS).tolist(), strict=True)
        return _Value(msgspec.json.encode([{"id": id, "score": score} for id, score in entries]))

    @staticmethod
    def _text(value: bytes | None) -> str:
        return (value or b"").decode(errors="replace")
