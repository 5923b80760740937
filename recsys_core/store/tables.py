"""Typed access to a database, through a transaction or a snapshot."""

import copy
import secrets
from collections.abc import Iterator
from itertools import islice
from typing import Any, Generic, Self, TypeVar

from msgspec import msgpack

from recsys_core.store.database import Database, Snapshot

K = TypeVar("K")
V = TypeVar("V")

CELLS = b"cell/"
PURGE_DUE = b"purge"

_encode = msgpack.encode


class Transaction:
    """One writer's changes, held back until `commit`. `get` sees them, and `scan` does not."""

    def __init__(self, database: Database) -> None:
        self.database, self.scan = database, database.scan
        self.changes: dict[bytes, bytes | None] = {}

    def get(self, key: bytes) -> bytes | None:
        changes = self.changes
        return changes[key] if key in changes else self.database.get(key)

    def request_purge(self) -> None:
        """RocksDB only marks what is deleted. Note that its files hold something that must go."""
        self.changes[PURGE_DUE] = secrets.token_bytes(8)  # tells this request from one that is being served

    def commit(self, sync: bool = False) -> None:
        if self.changes:
            self.database.write(self.changes, sync)
            self.changes = {}


class Table(Generic[K, V]):
    """Keys and values are MessagePack, which keeps whole-number keys in order."""

    def __init__(self, source: Transaction | Database, name: str, key: type[K], value: type[V]) -> None:
        """On a database itself, it can only be read."""
        self._source: Any = source
        self.prefix = f"{name}/".encode()
        self._key, self._value = msgpack.Decoder(key).decode, msgpack.Decoder(value).decode

    def on(self, source: Transaction | Database | Snapshot) -> Self:
        other = copy.copy(self)
        other._source = source
        return other

    def get(self, key: K) -> V | None:
        stored = self._source.get(self.prefix + _encode(key))
        return None if stored is None else self._value(stored)

    def __getitem__(self, key: K) -> V:
        if (value := self.get(key)) is None:
            raise KeyError(key)
        return value

    def __setitem__(self, key: K, value: V) -> None:
        self._source.changes[self.prefix + _encode(key)] = _encode(value)

    def __delitem__(self, key: K) -> None:
        self._source.changes[self.prefix + _encode(key)] = None

    def items(self) -> Iterator[tuple[K, V]]:
        return self._scan(self.prefix)

    def items_under(self, first: object) -> Iterator[tuple[K, V]]:
        """Those whose key is a pair that starts with this."""
        return self._scan(self.prefix + _encode((first, None))[:-1])

    def in_pages(self, size: int = 200) -> Iterator[tuple[K, V]]:
        """For a slow pass. It holds no cursor, which would keep deleted entries on the disk."""
        start = b""
        while page := list(islice(self._scan(self.prefix, start), size)):
            yield from page
            start = self.prefix + _encode(page[-1][0]) + b"\0"

    def changed_keys(self) -> list[K]:
        prefix, start = self.prefix, len(self.prefix)
        return [self._key(key[start:]) for key in self._source.changes if key.startswith(prefix)]

    def clear(self) -> None:
        """Delete all that is committed."""
        self._source.changes |= {key: None for key, _ in self._source.scan(self.prefix)}

    def _scan(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[K, V]]:
        length = len(self.prefix)
        return (
            (self._key(key[length:]), self._value(value)) for key, value in self._source.scan(prefix, start)
        )


class Cell(Generic[V]):
    """One value, which its one writer also keeps in memory."""

    def __init__(self, source: Transaction | Database, name: str, value: Any, default: V) -> None:
        self._table: Table[str, V] = Table(source, "cell", str, value)
        self._name, self.prefix = name, self._table.prefix + _encode(name)
        stored = self._table.get(name)
        self._value = default if stored is None else stored

    @property
    def value(self) -> V:
        return self._value

    @value.setter
    def value(self, value: V) -> None:
        self._value = self._table[self._name] = value


class Tables:
    """A processor's tables and cells. Changing what an entry means takes a new format and a migration."""

    def prefixes(self) -> tuple[bytes, ...]:
        return tuple(part.prefix for part in vars(self).values() if isinstance(part, Table | Cell))

    def on(self, source: Database | Snapshot) -> Self:
        """For other threads to read, with the cells as they are now."""
        other = copy.copy(self)
        for name, part in vars(self).items():
            if isinstance(part, Table | Cell):
                setattr(other, name, part.on(source) if isinstance(part, Table) else copy.copy(part))
        return other
