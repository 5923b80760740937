"""Getting what was deleted off the disk: an outdated cache, and what RocksDB only marks after an erase."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from recsys_core.counters.store import Statistics
from recsys_core.readers.store import ReaderStore
from recsys_core.store.database import Database
from recsys_core.store.tables import PURGE_DUE
from schemas.errors import ClosedStoreError
from streams.runtime.local_log import entries_in

_EVERY_SECONDS = 3600  # it is slow, so erases share one pass
_MOST_WAIT_SECONDS = 60


class Purging:
    name, seconds = "purging", 1.0

    def __init__(
        self,
        stores: Callable[[], Iterable[Database]],
        is_settled: Callable[[], bool],
        renew_snapshot: Callable[[], Callable[[], bool]],
        drop_outdated_cache: Callable[[], None],
    ) -> None:
        self._drop_outdated_cache = drop_outdated_cache
        self._stores, self._is_settled, self._renew_snapshot = stores, is_settled, renew_snapshot
        self._purged_at, self._noticed_at = -math.inf, 0.0
        self._is_renewed: Callable[[], bool] | None = None

    def is_due(self) -> bool:
        return False

    def step(self) -> bool:
        self._drop_outdated_cache()
        now, stores = time.monotonic(), list(self._stores())
        if errors := [store.write_error for store in stores if store.write_error]:
            raise errors[0]  # a request may have met it, and the process must end all the same
        if now < self._purged_at + _EVERY_SECONDS or not (due := list(filter(_is_due, stores))):
            return False
        self._noticed_at = self._noticed_at or now
        # The erase must first have reached the rejected events, and no snapshot may be older than that.
        if not (self._is_settled() or now > self._noticed_at + _MOST_WAIT_SECONDS):
            return False
        self._is_renewed = self._is_renewed or self._renew_snapshot()
        if not self._is_renewed():
            time.sleep(0.01)
            return True
        for store in due:
            with suppress(ClosedStoreError):
                _purge(store)
        self._purged_at, self._noticed_at, self._is_renewed = time.monotonic(), 0.0, None
        return False


def _is_due(store: Database) -> bool:
    with suppress(ClosedStoreError):
        return store.get(PURGE_DUE) is not None
    return False


def _purge(store: Database) -> None:
    request, readers, statistics = store.get(PURGE_DUE), ReaderStore(store), Statistics(store)
    counted = statistics.rejects, statistics.ballots, statistics.trails
    personal = readers.readers, readers.pages, readers.aliases, readers.earlier_ids
    for table in (entries_in(store), *personal, *counted):
        store.purge(table.prefix)
    if store.get(PURGE_DUE) == request:
        store.write({PURGE_DUE: None})
