"""Who may write which Redis keys, and whether Redis still holds what we wrote.

Each write leaves fresh fencing tokens. If we find others, Redis or the store was emptied or restored,
or someone else has written.
"""

import secrets
from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

from recsys_core.catalogue.partitions import ALL_PARTITIONS
from recsys_core.store.tables import Cell, Transaction

_RUNS_KEPT = 10_000  # so many restarts may pass without a write to Redis

Tokens = Mapping[str, str]


class Finding(NamedTuple):
    partitions: frozenset[int]  # that we may write
    stale: frozenset[int]  # of those, the ones whose keys must all be written again
    foreign: bool = False  # they come from another deployment
    intact: bool = False  # they are as our last run left them
    lost: frozenset[int] = frozenset()  # the partitions whose token this run wrote, and is now missing
    unsigned: bool = False  # no `writer` key says whose they are


class Fence(Protocol):
    def keys(self) -> list[str]: ...

    def judge(self, found: Tokens) -> Finding: ...

    def tokens(self, partitions: frozenset[int]) -> Tokens: ...

    def written(self, tokens: Tokens) -> None:
        """Note them in the store's transaction."""


class WriterStore:
    """What a data folder remembers of its writes to Redis."""

    def __init__(self, transaction: Transaction, prefix: str) -> None:
        self.transaction = transaction
        self.prefix, self.key = prefix, f"{prefix}:writer"
        self.runs = Cell(transaction, "delivery_runs", list[str], list[str]())
        self.token = Cell(transaction, "delivery_token", str, "")
        self.take_over_spent = Cell(transaction, "take_over_spent", bool, False)
        self._place = Cell(transaction, "delivery_place", int, 0)
        self._prefix = Cell(transaction, "delivery_prefix", str, prefix)

    def begin_run(self) -> None:
        # A copy knows the runs of its original, which may still be going.
        if self._place.value != (place := self.transaction.database.path.stat().st_ino):
            self.disown()
        if self._prefix.value != self.prefix:
            self.token.value = ""
        self._place.value, self._prefix.value = place, self.prefix
        self.runs.value = [*self.runs.value[-_RUNS_KEPT:], secrets.token_hex(8)]
        self.transaction.commit(sync=True)

    def disown(self) -> None:
        self.runs.value, self.token.value = [], ""


class SoleFence:
    """A token names its run. A run that this store has never made means another data folder, or a copy."""

    def __init__(self, store: WriterStore) -> None:
        self._store, self._key, self._run = store, store.key, store.runs.value[-1]

    def keys(self) -> list[str]:
        return [self._key]

    def judge(self, found: Tokens) -> Finding:
        token = found[self._key]
        run, intact = token.partition(":")[0], bool(token) and token == self._store.token.value
        stale = frozenset[int]() if intact and run == self._run else ALL_PARTITIONS
        foreign = bool(token) and run != self._run and run not in self._store.runs.value
        lost = not token and self._store.token.value.startswith(self._run)
        return Finding(
            ALL_PARTITIONS, stale, foreign, intact, ALL_PARTITIONS if lost else frozenset(), not token
        )

    def tokens(self, partitions: frozenset[int]) -> Tokens:
        return {self._key: f"{self._run}:{secrets.token_hex(8)}"}

    def written(self, tokens: Tokens) -> None:
        self._store.token.value = tokens[self._key]


class SharedFence:
    """Each partition has a token that starts with its epoch. Whoever finds a higher one has lost it."""

    def __init__(
        self, store: WriterStore, epochs: Callable[[], Mapping[int, int]], name: Callable[[], str]
    ) -> None:
        self._store, self._key, self._epochs, self._workers = store, store.key, epochs, name
        self._written: dict[str, str] = {}
        self._named = False

    def keys(self) -> list[str]:
        return [self._key, *(f"{self._key}:{partition}" for partition in self._epochs())]

    def judge(self, found: Tokens) -> Finding:
        writer, partitions, stale, lost = found[self._key], set(), set(), set()
        for partition, epoch in self._epochs().items():
            key = f"{self._key}:{partition}"
            if key in found and (theirs := int(found[key].partition(":")[0] or 0)) <= epoch:
                partitions.add(partition)
                token, written = found[key], self._written.get(key, "")
                if theirs < epoch or token != written or writer != self._workers():
                    stale.add(partition)
                    if (
                        written.startswith(f"{epoch}:")
                        and token in ("", written)
                        and writer in ("", self._workers())
                    ):
                        lost.add(partition)
        self._named = writer == self._workers()
        ours = writer in ("", self._workers()) or writer.partition(":")[0] in self._store.runs.value
        foreign = bool(partitions) and not ours
        return Finding(
            frozenset(partitions), frozenset(stale), foreign, lost=frozenset(lost), unsigned=not writer
        )

    def tokens(self, partitions: frozenset[int]) -> Tokens:
        epochs, fresh = self._epochs(), secrets.token_hex(8)
        tokens = {
            f"{self._key}:{partition}": f"{epochs.get(partition, 0)}:{fresh}" for partition in partitions
        }
        # Set each time, it would fail the other workers' transactions.
        return tokens if self._named else tokens | {self._key: self._workers()}

    def written(self, tokens: Tokens) -> None:
        self._written |= tokens
        self._store.token.value = self._workers()  # which says that this store has written
