"""The data folder: the store, its lock, the token, and where a running server can be reached."""

import secrets
import shutil
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from schemas.errors import UsageError

STORE, MODELS, SNAPSHOTS, PARTITION_STORES = "store", "models", "snapshots", "partitions"
CACHE = "catalogue.cache"


class Address(BaseModel):
    url: str
    secret: str


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.store = path / STORE
        self.token_file = path / "token"
        self._address_file = path / "server.json"
        self._lock = FileLock(path / "lock", thread_local=False)

    def try_lock(self) -> bool:
        """RocksDB admits one process. The lock ends with the process, however that ends."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
            self._address_file.unlink(missing_ok=True)  # left by a server that was killed
            shutil.rmtree(self.path / SNAPSHOTS, ignore_errors=True)  # and by a backup that was
            self.store.mkdir(mode=0o700, exist_ok=True)
        except Timeout:
            return False
        except OSError as error:
            raise UsageError(f"cannot use {self.path} as the data folder: {error.strerror}") from None
        return True

    def unlock(self) -> None:
        self.withdraw_address()
        self._lock.release()

    def announce(self, address: Address) -> None:
        _write_secret(self._address_file, address.model_dump_json())

    def withdraw_address(self) -> None:
        self._address_file.unlink(missing_ok=True)

    def address(self) -> Address | None:
        try:
            return Address.model_validate_json(self._address_file.read_bytes())
        except FileNotFoundError:
            return None

    def token(self) -> str:
        """Made when first needed."""
        if not self.token_file.exists() or not self.token_file.read_text(encoding="utf-8-sig").strip():
            _write_secret(self.token_file, secrets.token_urlsafe(32) + "\n")
        return self.token_file.read_text(encoding="utf-8-sig").strip()


def _write_secret(path: Path, text: str) -> None:
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
