"""Typed tables in one RocksDB, whose changes are written together or not at all."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

from msgspec import msgpack
from rocksdict import (
    AccessType,
    BottommostLevelCompaction,
    Checkpoint,
    CompactOptions,
    DBCompressionType,
    DBRecoveryMode,
    Options,
    Rdict,
    WriteBatch,
    WriteOptions,
)

from recsys_core.store.witness import Witness
from schemas.errors import DamagedStoreError, UnavailableError

K = TypeVar("K")
V = TypeVar("V")

_OPEN_FILES = 256


class Database:
    """Holds changes back until `commit`. Not safe for two threads at once."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.damage: str | None = None  # the latest that was met
        options = Options(raw_mode=True)  # otherwise rocksdict would pickle
        options.create_if_missing(True)
        options.set_compression_type(DBCompressionType.lz4())
        options.set_keep_log_file_num(3)
        options.set_max_open_files(_OPEN_FILES)
        # By default, all that follows a damaged write is dropped without a word.
        options.set_wal_recovery_mode(DBRecoveryMode.tolerate_corrupted_tail_records())
        if not (path / "CURRENT").exists() and [*path.glob("*.sst"), *path.glob("*.log")]:
            raise self._damaged(path / "CURRENT", "it is missing")  # RocksDB would start over
        self._witness = Witness(path)
        self._check_tails(options)
        with self._failing_to("open"):
            self._rocks: Any = Rdict(str(path), options)
        self._pending: dict[bytes, bytes | None] = {}

    @property
    def has_changes(self) -> bool:
        return bool(self._pending)

    def get(self, key: bytes) -> bytes | None:
        try:
            value: bytes | None = self._pending[key] if key in self._pending else self._rocks.get(key)
        except Exception as error:
            raise self._explained(error, "read") from error
        return value

    def put(self, key: bytes, value: bytes | None) -> None:
        self._pending[key] = value

    def scan(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        """What is committed at the time of this call, however much later it is read."""
        cursor = self._rocks.iter()
        cursor.seek(prefix)
        return self._pairs(cursor, prefix)

    def check(self) -> None:
        """Read everything, which checks each block against its checksum."""
        for _ in self.scan(b""):
            pass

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
        with self._failing_to("write to"):
            self._rocks.write(batch, options)
            if sync:
                self._witness.record(self._rocks.latest_sequence_number())
        self._pending.clear()

    def purge(self, prefix: bytes) -> None:
        """Rewrite the files with these keys, so that what was deleted is gone from the disk."""
        options = CompactOptions()
        options.set_bottommost_level_compaction(BottommostLevelCompaction.force())
        with self._failing_to("write to"):
            self._rocks.flush()
            self._rocks.compact_range(prefix, prefix + b"\xff", options)

    def checkpoint(self, path: Path) -> None:
        """A consistent copy of what is committed, made of hard links. Another thread may write meanwhile."""
        with self._failing_to("write to"):
            self._rocks.flush()  # the checkpoint would do this too, but holding the interpreter's lock
            Checkpoint(self._rocks).create_checkpoint(str(path))

    def close(self) -> None:
        with self._failing_to("write to"):
            try:
                self._rocks.flush()
                self._witness.record(self._rocks.latest_sequence_number())
            finally:
                self._rocks.close()

    def _check_tails(self, options: Options) -> None:
        """Before the store is opened for writing, which would delete the files that it cannot account for."""
        if manifest := self._witness.altered_manifest():
            raise self._damaged(manifest, "it is not as it was written")
        if self._witness.sequence:
            with self._failing_to("open"):
                reading = Rdict(str(self._path), options, access_type=AccessType.read_only())
                is_whole = reading.latest_sequence_number() >= self._witness.sequence
                del reading  # `close` would flush, which fails on a read-only store
            if not is_whole:
                raise self._damaged(self._logs() or self._path / "*.log", "writes are missing")

    def _logs(self) -> str:
        return " or ".join(map(str, sorted(self._path.glob("*.log"))))

    def _pairs(self, cursor: Any, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        while cursor.valid() and (key := cursor.key()).startswith(prefix):
            yield key, cursor.value()
            cursor.next()
        with self._failing_to("read"):
            cursor.status()  # at a damaged block, a cursor just ends

    @contextmanager
    def _failing_to(self, verb: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # rocksdict has no narrower class
            raise self._explained(error, verb) from error

    def _explained(self, error: Exception, verb: str) -> UnavailableError:
        if not str(error).startswith("Corruption"):
            return UnavailableError(f"cannot {verb} the data folder: {error}")
        # RocksDB names every file but its write-ahead log.
        named = re.search(r"\d+\.sst|MANIFEST-\d+|CURRENT", str(error))
        return self._damaged(self._path / named[0] if named else self._logs() or self._path, error)

    def _damaged(self, file: object, cause: object) -> DamagedStoreError:
        self.damage = f"{file} is damaged ({cause}); restore a backup, or start from an empty data folder"
        return DamagedStoreError(self.damage)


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

    def get_or(self, key: K, default: V) -> V:
        return default if (value := self.get(key)) is None else value

    def __setitem__(self, key: K, value: V) -> None:
        self._database.put(self._path(key), msgpack.encode(value))

    def __delitem__(self, key: K) -> None:
        self._database.put(self._path(key), None)

    def items(self) -> Iterator[tuple[K, V]]:
        return self._scan(self._prefix)

    def items_under(self, first: object) -> Iterator[tuple[K, V]]:
        """Those whose key is a pair that starts with this."""
        return self._scan(self._prefix + msgpack.encode((first, None))[:-1])

    def clear(self) -> None:
        """Delete all that is committed."""
        for key, _ in self._database.scan(self._prefix):
            self._database.put(key, None)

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
