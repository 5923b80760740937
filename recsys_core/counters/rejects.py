"""The rejected events, numbered in the order in which they came."""

from collections import defaultdict

from msgspec import Struct
from msgspec.structs import replace

from recsys_core.catalogue.incoming import Reject
from recsys_core.catalogue.partitions import LEADING_PARTITION
from recsys_core.counters.store import Statistics, Totals
from recsys_core.readers.history import hash_of
from schemas.parsing import readers_named_in


class _Forget(Struct, frozen=True, array_like=True):
    partition = LEADING_PARTITION


class ForgetReader(_Forget, frozen=True, tag="forget reader"):
    reader_hash: bytes


class ForgetExpired(_Forget, frozen=True, tag="forget expired"):
    """Those that name a reader expire as actions do."""

    before: float
    now: float


class ForgetAll(_Forget, frozen=True, tag="forget all"):
    before_number: int


class Rejects:
    """For one transaction. It keeps the counts in `totals` up to date."""

    def __init__(self, store: Statistics, totals: Totals) -> None:
        self._store, self._totals = store, totals
        # A scan does not see what this transaction has added.
        self._added_of: defaultdict[bytes, list[int]] = defaultdict(list)

    def add(self, reject: Reject) -> bool:
        """Return whether it is new. Every worker reads the content topic, and so rejects the same records."""
        store, number = self._store, self._totals.next_reject
        if store.reject_ids.get(reject.id):
            return False
        store.reject_ids[reject.id] = True
        if not reject.reason:  # only the id of one that another store has forgotten
            return False
        store.rejects[number] = reject
        for reader_hash in map(hash_of, readers_named_in(reject.raw)):
            store.rejects_by_reader[reader_hash, number] = True
            self._added_of[reader_hash].append(number)
        self._totals.next_reject, self._totals.rejects = number + 1, self._totals.rejects + 1
        return True

    def forget(self, which: ForgetReader | ForgetExpired | ForgetAll) -> bool:
        """Return whether there was any."""
        store, before = self._store, self._totals.rejects
        match which:
            case ForgetReader(reader_hash):
                numbers = [number for (_, number), _ in store.rejects_by_reader.items_under(reader_hash)]
                numbers += self._added_of[reader_hash]
            case ForgetExpired():
                numbers = [n for (_, n), _ in store.rejects_by_reader.items() if self._has_expired(n, which)]
            case ForgetAll(end):
                numbers = [number for number, _ in store.rejects.items() if number < end]
        for number in numbers:
            if reject := store.rejects.get(number):
                del store.rejects[number]
                self._totals.rejects -= 1
                for reader in readers_named_in(reject.raw):
                    del store.rejects_by_reader[hash_of(reader), number]
        return self._totals.rejects < before

    def _has_expired(self, number: int, limit: ForgetExpired) -> bool:
        if (reject := self._store.rejects.get(number)) and reject.at > limit.now:  # the clock ran ahead
            self._store.rejects[number] = replace(reject, at=limit.now)
        return bool(reject and reject.at < limit.before)
