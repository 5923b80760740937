"""Who may write which Redis keys, and whether Redis still holds what we wrote.

Each write leaves fresh tokens. If we find others, Redis or the store was emptied or restored,
or someone else has written.
"""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from recsys_core.catalogue.parts import ALL_PARTS
from recsys_core.pipeline.state import State
from streams.kafka.cluster import Cluster
from streams.kafka.group import Group

_RUNS_KEPT = 10_000  # so many restarts may pass without a write to Redis

Tokens = Mapping[str, str]


class Finding(NamedTuple):
    parts: frozenset[int]  # that we may write
    stale: frozenset[int]  # of those, the ones whose keys must all be written again
    foreign: bool = False  # they come from another deployment
    intact: bool = False  # they are as our last run left them


class Claim(Protocol):
    def keys(self) -> list[str]: ...

    def judge(self, found: Tokens) -> Finding: ...

    def tokens(self, parts: frozenset[int]) -> Tokens: ...

    def written(self, tokens: Tokens) -> None:
        """Called while changing the state."""


def disown_if_copied(state: State, folder: Path) -> None:
    """A copy knows the runs of its original, which may still be going."""
    store, place = state.store, folder.stat().st_ino
    with state.changing():
        if store.delivery_place.value != place:
            store.delivery_place.value, store.delivery_runs.value, store.delivery_token.value = place, [], ""


class SoleClaim:
    """A token names its run. A run that this store has never made means another data folder, or a copy."""

    def __init__(self, state: State) -> None:
        self._store = state.store
        self._key = f"{state.settings.prefix}:writer"
        self._run = secrets.token_hex(8)
        with state.changing():
            self._store.delivery_runs.value = [*self._store.delivery_runs.value[-_RUNS_KEPT:], self._run]
            state.commit(sync=True)

    def keys(self) -> list[str]:
        return [self._key]

    def judge(self, found: Tokens) -> Finding:
        token = found[self._key]
        run, intact = token.partition(":")[0], bool(token) and token == self._store.delivery_token.value
        stale = frozenset[int]() if intact and run == self._run else ALL_PARTS
        return Finding(ALL_PARTS, stale, bool(token) and run not in self._store.delivery_runs.value, intact)

    def tokens(self, parts: frozenset[int]) -> Tokens:
        return {self._key: f"{self._run}:{secrets.token_hex(8)}"}

    def written(self, tokens: Tokens) -> None:
        self._store.delivery_token.value = tokens[self._key]


class SharedClaim:
    """Each part has a token that starts with its epoch. Whoever finds a higher one has lost it."""

    def __init__(self, state: State, cluster: Cluster, group: Group) -> None:
        self._store, self._cluster, self._group = state.store, cluster, group
        self._key = f"{state.settings.prefix}:writer"
        self._written: dict[str, str] = {}
        self._named = False

    def keys(self) -> list[str]:
        return [self._key, *(f"{self._key}:{part}" for part in self._group.epochs)]

    def judge(self, found: Tokens) -> Finding:
        writer, parts, stale = found[self._key], set(), set()
        for part, epoch in self._group.epochs.items():
            key = f"{self._key}:{part}"
            if key in found and (theirs := int(found[key].partition(":")[0] or 0)) <= epoch:
                parts.add(part)
                if theirs < epoch or found[key] != self._written.get(key) or writer != self._name:
                    stale.add(part)
        self._named = writer == self._name
        ours = writer in ("", self._name) or writer.partition(":")[0] in self._store.delivery_runs.value
        return Finding(frozenset(parts), frozenset(stale), foreign=bool(parts) and not ours)

    def tokens(self, parts: frozenset[int]) -> Tokens:
        epochs, fresh = self._group.epochs, secrets.token_hex(8)
        tokens = {f"{self._key}:{part}": f"{epochs.get(part, 0)}:{fresh}" for part in parts}
        # Set each time, it would fail the other workers' transactions.
        return tokens if self._named else tokens | {self._key: self._name}

    def written(self, tokens: Tokens) -> None:
        self._written |= tokens

    @property
    def _name(self) -> str:
        """A store that began with a later content topic lacks what the earlier one held."""
        first = next(iter(self._cluster.content.among(self._store.positions.value)), "")
        return f"workers of {self._cluster.id} {first.rpartition('/')[0]}"
