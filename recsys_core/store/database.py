"""Typed tables in one RocksDB, whose changes are written together or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any, Generic, TypeVar

from msgspec import msgpack
from rocksdict import (
    BottommostLevelCompaction,
    Checkpoint,
    CompactOptions,
    DBCompressionType,
    Options,
    Rdict,
    WriteBatch,
    WriteOptions,
)

from schemas.errors import UnavailableError

K = TypeVar("K")
V = TypeVar("V")


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # rocksdict has no narrower class
        raise UnavailableError(f"cannot write to the data folder: {error}") from error


class Database:
    """Holds changes back until `commit`. Not safe for two threads at once."""

    def __init__(self, path: Path) -> None:
        options = Options(raw_mode=True)  # otherwise rocksdict would pickle
        options.create_if_missing(True)
        options.set_compression_type(DBCompressionType.lz4())
        options.set_keep_log_file_num(3)
        try:
            self._rocks: Any = Rdict(str(path), options)
        except Exception as error:
            raise UnavailableError(f"cannot open {path}: {error}") from error
        self._pending: dict[bytes, bytes | None] = {}

    def get(self, key: bytes) -> bytes | None:
        value: bytes | None = self._pending[key] if key in self._pending else self._rocks.get(key)
        return value

    def put(self, key: bytes, value: bytes | None) -> None:
        self._pending[key] = value

    def scan(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        """What is committed at the time of this call, however much later it is read."""
        return takewhile(lambda pair: pair[0].startswith(prefix), self._rocks.items(from_key=prefix))

    def commit(self, sync: bool = False) -> None:
        """Every commit survives the end of the process; with `sync`, also a loss of power."""
        if not self._pending:
            return
        batch, options = WriteBatch(raw_mode=True), WriteOptions()
        options.sync = sync
        for key, value in self._pending.items():
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        with _writing():
            self._rocks.write(batch, options)
        self._pending.clear()

    def purge(self, prefix: bytes) -> None:
        """Rewrite the files with these keys, so that what was deleted is gone from the disk."""
        options = CompactOptions()
        options.set_bottommost_level_compaction(BottommostLevelCompaction.force())
        with _writing():
            self._rocks.flush()
            self._rocks.compact_range(prefix, prefix + b"\xff", options)

    def checkpoint(self, path: Path) -> None:
        """A consistent copy of what is committed, made of hard links. Another thread may write meanwhile."""
        with _writing():
            self._rocks.flush()  # the checkpoint would do this too, but holding the interpreter's lock
            Checkpoint(self._rocks).create_checkpoint(str(path))

    def close(self) -> None:
        with _writing():
            self._rocks.close()


class Table(Generic[K, V]):
    """Keys and values are MessagePack, which keeps whole-number keys in order."""

    def __init__(self, database: Database, name: str, key: type[K], value: type[V]) -> None:
        self._database, self._prefix = database, f"{name}/".encode()
        self._keys, self._values = msgpack.Decoder(key), msgpack.Decoder(value)

    def get(self, key: K) -> V | None:
        stored = self._database.get(self._path(key))
        return None if stored is None else self._values.decode(stored)

    def __getitem__(self, key: K) -> V:
        if (value := self.get(key)) is None:
            raise KeyError(key)
        return value

    def __setitem__(self, key: K, value: V) -> None:
        self._database.put(self._path(key), msgpack.encode(value))

    def __delitem__(self, key: K) -> None:
        self._database.put(self._path(key), None)

    def items(self) -> Iterator[tuple[K, V]]:
        return self._scan(self._prefix)

    def items_under(self, first: object) -> Iterator[tuple[K, V]]:
        """Those whose key is a pair that starts with this."""
        return self._scan(self._prefix + msgpack.encode((first, None))[:-1])

    def purge(self) -> None:
        self._database.purge(self._prefix)

    def _scan(self, prefix: bytes) -> Iterator[tuple[K, V]]:
        start = len(self._prefix)
        return (
            (self._keys.decode(key[start:]), self._values.decode(value))
            for key, value in self._database.scan(prefix)
        )

    def _path(self, key: K) -> bytes:
        return self._prefix + msgpack.encode(key)


class Cell(Generic[V]):
    """One value, which is also kept in memory."""

    def __init__(self, database: Database, name: str, value: Any, default: V) -> None:
        self._table: Table[str, V] = Table(database, "cell", str, value)
        self._name = name
        stored = self._table.get(name)
        self._value = default if stored is None else stored

    @property
    def value(self) -> V:
        return self._value

    @value.setter
    def value(self, value: V) -> None:
        self._value = self._table[self._name] = value
