"""The Redis server behind a URL. INFO, EXISTS and EVAL may be forbidden, so each has a fallback."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Any

from redis import Redis, ResponseError, WatchError
from redis.backoff import NoBackoff
from redis.exceptions import NoPermissionError
from redis.retry import Retry

from schemas.errors import UsageError

_TIMEOUT_SECONDS = 3
_CONNECTION_SECONDS = 10
_ASK_AGAIN_SECONDS = 60  # for INFO, after a refusal

# A full Redis 6.2 refuses even DEL in a transaction. A script that starts by deleting may go on to write.
# KEYS: the guards, then the keys to delete. ARGV: the number of guards, their values, then pairs to set.
_DELETE_IF_UNCHANGED = """
local guards = tonumber(ARGV[1])
for i = 1, guards do
    if (redis.call('MGET', KEYS[i])[1] or '') ~= ARGV[i + 1] then return 0 end
end
for i = guards + 1, #KEYS do redis.call('DEL', KEYS[i]) end
if #ARGV > guards + 1 then redis.call('MSET', unpack(ARGV, guards + 2)) end
return 1
"""


class RedisServer:
    def __init__(self, url: str, prefix: str) -> None:
        try:
            self.client: Any = Redis.from_url(
                url,
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )
            self.client.connection_pool.make_connection()  # checks the URL's options, and does not connect
        except (ValueError, TypeError):  # its message may quote a password
            raise UsageError("--redis takes a URL such as redis://:password@localhost:6379/0") from None
        self._never_set = f"{prefix}:writer:probe"
        self._connected_at, self._info_refused_at = time.monotonic(), -math.inf

    def reconnect(self) -> None:
        """The next command looks the name up again, and so finds a new primary."""
        self.client.connection_pool.disconnect(inuse_connections=False)
        self._connected_at = time.monotonic()

    def require_writable(self) -> None:
        """Raise ReadOnlyError on a replica. It changes nothing, and works in a full Redis."""
        if time.monotonic() > self._connected_at + _CONNECTION_SECONDS:
            self.reconnect()  # a primary that was replaced may never learn of it
        self.client.delete(self._never_set)

    def info(self, section: str = "default") -> Mapping[str, Any]:
        """Empty where INFO is forbidden."""
        if time.monotonic() > self._info_refused_at + _ASK_AGAIN_SECONDS:
            try:
                return dict(self.client.info(section))
            except ResponseError:
                self._info_refused_at = time.monotonic()
        return {}

    def read(self, keys: Sequence[str], through: Any = None) -> dict[str, str]:
        """A key that is missing reads as empty."""
        values = (through or self.client).mget(keys)
        return {key: (value or b"").decode(errors="replace") for key, value in zip(keys, values, strict=True)}

    def exist(self, keys: Sequence[bytes]) -> list[bool]:
        """EXISTS sends no values, and does not make a key look recently used."""
        try:
            if (count := self.client.exists(*keys)) in (0, len(keys)):
                return [bool(count)] * len(keys)
        except NoPermissionError:
            return [value is not None for value in self.client.mget(keys)]
        with self.client.pipeline(transaction=False) as pipeline:
            for key in keys:
                pipeline.exists(key)
            return [bool(found) for found in pipeline.execute()]

    def delete_while_full(
        self, guards: Mapping[str, str], keys: Sequence[bytes], tokens: Mapping[str, str]
    ) -> bool:
        """Return whether the tokens could be set too. Raise WatchError if a guard has changed."""
        names = [*guards, self._never_set, *keys]
        pairs = [part for pair in tokens.items() for part in pair]
        try:
            done = self.client.eval(
                _DELETE_IF_UNCHANGED, len(names), *names, len(guards), *guards.values(), *pairs
            )
        except ResponseError:
            # Without scripts it takes two commands. A successor that writes in between repairs its key.
            if self.read(list(guards)) != guards:
                raise WatchError from None
            self.client.delete(self._never_set, *keys)
            return False
        if not done:
            raise WatchError
        return True
