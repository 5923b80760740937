"""One RocksDB. Any thread may read it, and each writer brings its own transaction."""

import re
import secrets
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakSet

from msgspec import msgpack
from rocksdict import (
    AccessType,
    BlockBasedOptions,
    BottommostLevelCompaction,
    Cache,
    Checkpoint,
    CompactOptions,
    DbClosedError,
    DBCompressionType,
    DBRecoveryMode,
    Options,
    Rdict,
    WriteBatch,
    WriteOptions,
)

from recsys_core.store.seal import SEAL, Seal
from recsys_core.store.witness import Witness
from schemas.errors import ClosedStoreError, DamagedStoreError, UnavailableError
from schemas.limits import MIB

Changes = Mapping[bytes, bytes | None]  # None deletes

_BLOCK_CACHE = Cache(64 * MIB)  # for all stores of the process


class Database:
    def __init__(self, path: Path, small: bool = False) -> None:
        """A `small` one is the store of a partition, of which a worker may have dozens."""
        self.path, options = path, _options(small)
        self.damage: str | None = None  # the latest that was met
        self.write_error: UnavailableError | None = None  # RocksDB takes no write after one
        self._busy = threading.Lock()  # rocksdict cannot close while another thread compacts
        self._snapshots: WeakSet[Snapshot] = WeakSet()
        if not (path / "CURRENT").exists() and [*path.glob("*.sst"), *path.glob("*.log")]:
            raise self._damaged(path / "CURRENT", "it is missing")  # RocksDB would start over
        self._witness = Witness(path)
        self._check_tails(options)
        with self._failing_to("open"):
            self._rocks: Any = Rdict(str(path), options)

    def get(self, key: bytes) -> bytes | None:
        try:
            value: bytes | None = self._rocks.get(key)
        except Exception as error:
            raise self.explained(error, "read") from error
        return value

    def scan(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """What is committed at the time of this call, however much later it is read."""
        with self._failing_to("read"):
            cursor = self._rocks.iter()
            cursor.seek(max(prefix, start))
        return self._pairs(cursor, prefix)

    def snapshot(self) -> "Snapshot":
        self._snapshots.add(snapshot := Snapshot(self, self._rocks.snapshot()))
        return snapshot

    def check(self) -> None:
        """Read everything, which checks each block against its checksum."""
        for _ in self.scan(b""):
            pass

    def write(self, changes: Changes, sync: bool = False) -> None:
        """All or none. Every write survives the end of the process; with `sync`, also a loss of power."""
        batch, options = WriteBatch(raw_mode=True), WriteOptions()
        options.sync = sync
        if breaks_seal := self.seal.is_broken_by(changes):
            changes = {**changes, SEAL: None}
        for key, value in changes.items():
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        try:
            sequence = self._rocks.latest_sequence_number()  # a later one may be another thread's, not synced
            self._rocks.write(batch, options)
            if sync:
                self._witness.record(sequence + len(changes))
        except Exception as error:
            self.write_error = self.explained(error, "write to")
            raise self.write_error from error
        if breaks_seal:
            self.seal = Seal()

    @cached_property
    def seal(self) -> Seal:
        return msgpack.decode(stored, type=Seal) if (stored := self.get(SEAL)) else Seal()

    def put_seal(self, prefixes: tuple[bytes, ...]) -> None:
        """Whichever write next changes a key with one of these prefixes also deletes the seal."""
        seal = Seal(secrets.token_bytes(16), prefixes)
        self.write({SEAL: msgpack.encode(seal)})
        self.seal = seal

    def purge(self, prefix: bytes) -> None:
        """Rewrite the files with these keys, so that what was deleted is gone from the disk."""
        options = CompactOptions()
        options.set_bottommost_level_compaction(BottommostLevelCompaction.force())
        with self._busy, self._failing_to("write to"):
            self._rocks.flush()
            self._rocks.compact_range(prefix, prefix + b"\xff", options)

    def checkpoint(self, path: Path) -> None:
        """A consistent copy of what is committed, made of hard links. Another thread may write meanwhile."""
        with self._failing_to("write to"):
            self._rocks.flush()  # the checkpoint would do this too, but holding the interpreter's lock
            Checkpoint(self._rocks).create_checkpoint(str(path))

    def close(self) -> None:
        for snapshot in list(self._snapshots):
            snapshot.release()  # or it would keep the folder locked
        with self._busy, self._failing_to("write to"):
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
                reading = Rdict(str(self.path), options, access_type=AccessType.read_only())
                is_whole = reading.latest_sequence_number() >= self._witness.sequence
                del reading  # `close` would flush, which fails on a read-only store
            if not is_whole:
                raise self._damaged(self._logs() or self.path / "*.log", "writes are missing")

    def _logs(self) -> str:
        return " or ".join(map(str, sorted(self.path.glob("*.log"))))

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
            raise self.explained(error, verb) from error

    def explained(self, error: Exception, verb: str) -> UnavailableError:
        if isinstance(error, DbClosedError):
            return ClosedStoreError(f"{self.path} has been closed")
        if not str(error).startswith("Corruption"):
            return UnavailableError(f"cannot {verb} the data folder: {error}")
        # RocksDB names every file but its write-ahead log.
        named = re.search(r"\d+\.sst|MANIFEST-\d+|CURRENT", str(error))
        return self._damaged(self.path / named[0] if named else self._logs() or self.path, error)

    def _damaged(self, file: object, cause: object) -> DamagedStoreError:
        self.damage = f"{file} is damaged ({cause}); restore a backup, or start from an empty data folder"
        return DamagedStoreError(self.damage)


class Snapshot:
    """The values as they stood at one moment."""

    def __init__(self, database: Database, rocks: Any) -> None:
        self._database, self._rocks = database, rocks

    def get(self, key: bytes) -> bytes | None:
        try:
            value: bytes = self._rocks[key]
        except Exception as error:
            if str(error) == "key not found":
                return None
            raise self._database.explained(error, "read") from error
        return value

    def scan(self, prefix: bytes, start: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """As of this call, since rocksdict cannot iterate over a snapshot."""
        return self._database.scan(prefix, start)

    def release(self) -> None:
        self._rocks = None


def _options(small: bool) -> Options:
    options, blocks = Options(raw_mode=True), BlockBasedOptions()  # otherwise rocksdict would pickle
    blocks.set_block_cache(_BLOCK_CACHE)
    blocks.set_bloom_filter(10, False)  # most readers are looked for among the erased in vain
    options.set_block_based_table_factory(blocks)
    options.create_if_missing(True)
    options.set_compression_type(DBCompressionType.lz4())
    options.set_keep_log_file_num(3)
    options.set_max_open_files(32 if small else 256)
    options.set_write_buffer_size((4 if small else 64) * MIB)
    # By default, all that follows a damaged write is dropped without a word.
    options.set_wal_recovery_mode(DBRecoveryMode.tolerate_corrupted_tail_records())
    return options
