"""The API keys of a store."""

import hashlib
import secrets
from typing import NamedTuple

from recsys_core.store.database import Database
from recsys_core.times.clock import Clock
from schemas.keys import Role

_PREFIX = "seealso_"


class Caller(NamedTuple):
    name: str | None
    role: Role


TOKEN_HOLDER = Caller(None, "admin")


class Keys:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._callers: dict[bytes, Caller] = {}

    def caller(self, secret: str) -> Caller | None:
        """Who holds this key. It reads only memory.

        Raises UnavailableError (503) while a worker that has just started may not know of a removal yet.
        So compare with the token first, and answer that error as a route would.
        """
        return self._callers.get(_hash_of(secret))

    def add(self, name: str, role: Role) -> str:
        secret = _PREFIX + secrets.token_urlsafe(32)
        self._callers[_hash_of(secret)] = Caller(name, role)
        return secret


def _hash_of(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()
