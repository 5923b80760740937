"""The catalogue's memory in a file, so that a start loads arrays and not items.

The store stays the truth. The file counts only for the code and the settings that wrote it, and only while
the store has its seal, which goes with the first change to the catalogue.
"""

import logging
import pickle
import platform
import shutil
import sys
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import regex

import recsys_core
import schemas
from recsys_core.catalogue.features import digest
from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.content.pickling import pickled, unpickled
from recsys_core.store.buffer_file import Buffer, read_buffers, write_buffers
from recsys_core.store.database import Database
from schemas.limits import MIB
from schemas.settings import Settings

log = logging.getLogger(__name__)

LEAST_ITEMS = 5_000  # fewer are loaded from the store in about half a second
_LEFT_FREE = 512 * MIB  # on the disk, for the store


class CatalogueCache:
    def __init__(self, path: Path, database: Database, settings: Settings) -> None:
        self._path, self._database, self._settings = path, database, settings
        self._code = _code_digest()  # now, since an upgrade may replace the files while we run
        self._may_exist = True
        self.was_loaded = False

    def load(self) -> dict[str, Any] | None:
        state = None
        if self._database.seal.token and (buffers := read_buffers(self._path, self._key())):
            with suppress(pickle.PickleError):
                state = unpickled(buffers, self._settings)
        self.was_loaded = state is not None
        self.drop_if_outdated()
        return state

    def drop_if_outdated(self) -> None:
        """It may hold an item that has been taken down since."""
        if self._may_exist and not self._is_current():
            self._remove()

    def close_store_and_save(self, catalogue: LiveCatalogue | None) -> None:
        """The store is closed first, so the file can neither delay that nor take the room for it."""
        with closing(self._database):
            self.drop_if_outdated()
            buffers = self._sealed(catalogue) if catalogue and self._is_due(catalogue) else None
        if buffers:
            try:
                write_buffers(self._path, self._key(), buffers)
            except OSError as error:
                self._remove()
                self._warn(error.strerror)

    def _is_due(self, catalogue: LiveCatalogue) -> bool:
        is_sound = not (self._database.write_error or self._database.damage)
        return is_sound and len(catalogue.index.rows) >= LEAST_ITEMS and not self._is_current()

    def _sealed(self, catalogue: LiveCatalogue) -> list[Buffer] | None:
        if not (state := catalogue.state()):
            return None
        try:
            with catalogue.held():
                buffers = pickled(state)
        except (pickle.PickleError, MemoryError) as error:
            self._warn(repr(error))
            return None
        if shutil.disk_usage(self._path.parent).free < sum(map(len, buffers)) + _LEFT_FREE:
            self._warn("the disk is nearly full")
            return None
        self._database.put_seal(catalogue.store.prefixes())
        return buffers

    def _is_current(self) -> bool:
        return self.was_loaded and bool(self._database.seal.token)

    def _key(self) -> bytes:
        return digest((self._database.seal.token, self._code, self._settings.model_dump_json()))

    def _remove(self) -> None:
        with suppress(OSError):  # it is tried again
            self._path.unlink(missing_ok=True)
            self._may_exist = False

    def _warn(self, cause: object) -> None:
        log.warning("%s was not written, so the next start takes longer: %s", self._path, cause)


@cache
def _code_digest() -> bytes:
    folders = [Path(package.__path__[0]) for package in (recsys_core, schemas)]
    sources = [file.read_bytes() for folder in folders for file in sorted(folder.rglob("*.py"))]
    libraries = [library.__version__ for library in (msgspec, np, regex)]
    return digest((sources, libraries, sys.version, platform.machine()))
