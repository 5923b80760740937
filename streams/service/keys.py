"""The API keys of a store.

Grants and removals are only ever added, and a removal ends the earlier grants of its name. So stores can
swap them in any order, any number of times, and an old store never brings a removed key back.
"""

import hashlib
import math
import secrets
import threading
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from recsys_core.catalogue.features import digest
from recsys_core.store.database import Database
from recsys_core.store.tables import Table, Transaction
from recsys_core.times.clock import Clock
from schemas.errors import UnavailableError, UsageError, excerpt
from schemas.keys import Role
from schemas.spelling import fold

_PREFIX = "seealso_"  # lets a scanner for leaked secrets find them


class Caller(NamedTuple):
    name: str | None
    role: Role


TOKEN_HOLDER = Caller(None, "admin")


class Grant(Struct, frozen=True, array_like=True, tag="grant"):
    name: str
    at: float
    role: Role
    hash: bytes


class Removal(Struct, frozen=True, array_like=True, tag="removal"):
    name: str
    at: float


KeyChange = Grant | Removal


class Keys:
    """Any thread may use it."""

    def __init__(self, database: Database, clock: Clock) -> None:
        self._database, self._clock, self._lock = database, clock, threading.RLock()
        self._table: Table[bytes, KeyChange] = Table(database, "api_keys", bytes, KeyChange)  # type: ignore[arg-type]
        self._use(frozenset(change for _, change in self._table.items()))
        self.is_current = True  # false until the changes of other workers have been read

    def caller(self, secret: str) -> Caller | None:
        """Who holds this key. It reads only memory.

        Raises UnavailableError (503) while a worker that has just started may not know of a removal yet.
        So compare with the token first, and answer that error as a route would.
        """
        if not self.is_current and secret.startswith(_PREFIX):
            raise UnavailableError("this worker has not read the keys from Kafka yet; try again")
        return self._callers.get(_hash_of(secret))

    def add(self, name: str, role: Role) -> tuple[Grant, str]:
        secret = _PREFIX + secrets.token_urlsafe(32)
        with self._lock:
            if self.holds(name):
                raise UsageError(f"a key named {excerpt(name)} exists; remove it, or choose another name")
            self.merge([grant := Grant(name, self._next_time(name), role, _hash_of(secret))])
        return grant, secret

    def remove(self, name: str) -> bool:
        """Return whether the name has ever had a key."""
        with self._lock:
            if is_known := bool(_named(name, self.changes)):
                self.merge([Removal(name, self._next_time(name))])
        return is_known

    def holds(self, name: str) -> bool:
        return bool(_named(name, self.in_force))

    def merge(self, changes: Iterable[KeyChange]) -> None:
        with self._lock:
            if new := set(changes) - self.changes:
                table = self._table.on(transaction := Transaction(self._database))
                for change in new:
                    table[digest(change)] = change
                transaction.commit(sync=True)
                self._use(self.changes | new)

    def _use(self, changes: frozenset[KeyChange]) -> None:
        in_order = sorted(changes, key=lambda change: change.at)
        removed_at = {fold(one.name): one.at for one in in_order if isinstance(one, Removal)}
        self.in_force = [
            one
            for one in in_order
            if isinstance(one, Grant) and one.at > removed_at.get(fold(one.name), -math.inf)
        ]
        self._callers = {grant.hash: Caller(grant.name, grant.role) for grant in self.in_force}
        self.changes = changes

    def _next_time(self, name: str) -> float:
        """After all that is known of the name, even if that came from a faster clock."""
        after = (math.nextafter(change.at, math.inf) for change in _named(name, self.changes))
        return max([float(self._clock()), *after])


def _named(name: str, changes: Iterable[KeyChange]) -> list[KeyChange]:
    return [change for change in changes if fold(change.name) == fold(name)]


def _hash_of(secret: str) -> bytes:
    """A key has 256 random bits, so a salt or a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()
