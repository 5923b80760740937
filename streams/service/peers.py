"""Asking the worker that has a reader's partition for that reader."""

import secrets
import time
from collections.abc import Callable, Mapping

import httpx
from msgspec import msgpack

from recsys_core.catalogue.partitions import partition_of_reader
from recsys_core.readers.store import ReaderFile, ReaderStore
from schemas.errors import UnavailableError
from streams.processors.broadcasts import Owner

PEER_PATH = "/peer/reader"

_PATIENCE_SECONDS = 3  # enough for a partition to move, but not for a dead worker to be noticed


class Peers:
    def __init__(self, stores: Mapping[int, ReaderStore], owners: Callable[[], Mapping[int, Owner]]) -> None:
        self._stores, self._owners = stores, owners
        self.secret = secrets.token_urlsafe(32)  # it also tells this run from every other
        # The secret must not travel through a proxy.
        self._client = httpx.Client(timeout=_PATIENCE_SECONDS, trust_env=False)

    def own_file(self, reader_hash: bytes, with_history: bool) -> ReaderFile:
        """While Kafka is away we stay the owner, so reads go on."""
        owner, store = (
            self._owners().get(number := partition_of_reader(reader_hash)),
            self._stores.get(number),
        )
        if not (owner and store and owner.secret == self.secret):
            raise UnavailableError(f"partition {number} of the readers is moving between workers")
        return store.file_of(reader_hash, with_history)

    def file_of(self, reader_hash: bytes, with_history: bool) -> ReaderFile:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            owner = self._owners().get(partition_of_reader(reader_hash))
            try:
                if not owner or owner.secret == self.secret:
                    return self.own_file(reader_hash, with_history)
                return self._ask(owner, reader_hash, with_history)
            except UnavailableError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    def close(self) -> None:
        self._client.close()

    def _ask(self, owner: Owner, reader_hash: bytes, with_history: bool) -> ReaderFile:
        try:
            reply = self._client.get(
                owner.url + PEER_PATH,
                params={"hash": reader_hash.hex(), "history": with_history},
                headers={"Authorization": f"Bearer {owner.secret}"},
            )
        except httpx.HTTPError as error:
            cause = str(error)
        else:
            if reply.is_success:
                return msgpack.decode(reply.content, type=ReaderFile)
            cause = f"status {reply.status_code}"
        raise UnavailableError(
            f"the worker that has this reader does not answer at {owner.url} ({cause}); see --advertise"
        )
