"""A RocksDB for each partition that this worker has. It is a cache: the changelog is what counts."""

import shutil
import time
from collections.abc import Collection
from pathlib import Path

from recsys_core.store.database import Database
from schemas.errors import DamagedStoreError, UsageError
from streams.kafka.changelog import replayed
from streams.kafka.cluster import Partition
from streams.kafka.topics import STALE_SECONDS


class PartitionStores:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.open: dict[int, Database] = {}  # replaced whole, since other threads read it

    def ready_for(self, changelog: Partition) -> tuple[Database, bool]:
        """The store, and whether it is as we left it. One that a replay could not put right is emptied."""
        number = changelog.number
        try:
            store = self.open.get(number) or self._open(number)
            known = replayed(store, number).value
        except DamagedStoreError:
            return self._emptied(number), False
        if known and changelog.label not in known:
            raise UsageError(
                f"the topic {changelog.label.partition('/')[0]} has been made anew, and lacks what "
                f"{self._folder} holds. Restore a backup, or remove {self._folder.parent} to go on without."
            )
        position = known.get(changelog.label)
        if position and (position.reached > changelog.end or position.at < time.time() - STALE_SECONDS):
            return self._emptied(number), False
        return store, True

    def discard(self, number: int) -> None:
        store, self.open = self.open.get(number), {n: other for n, other in self.open.items() if n != number}
        if store:
            store.close()
        shutil.rmtree(self._folder / str(number), ignore_errors=True)

    def keep_only(self, numbers: Collection[int]) -> None:
        """Other stores would keep readers who are erased on their new owners."""
        for folder in self._folder.glob("[0-9]*"):
            if int(folder.name) not in numbers:
                self.discard(int(folder.name))

    def close(self) -> None:
        for store in self.open.values():
            store.close()

    def _open(self, number: int) -> Database:
        for folder in (self._folder.parent, self._folder):
            folder.mkdir(mode=0o700, exist_ok=True)
        self.open = self.open | {number: Database(self._folder / str(number), small=True)}
        return self.open[number]

    def _emptied(self, number: int) -> Database:
        self.discard(number)
        return self._open(number)
