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
    lost: frozenset[int] = frozenset()  # the parts whose token this run wrote, and is now missing
    unsigned: bool = False  # no `writer` key says whose they are


class Claim(Protocol):
    def keys(self) -> list[str]: ...

    def judge(self, found: Tokens) -> Finding: ...

    def tokens(self, parts: frozenset[int]) -> Tokens: ...

    def written(self, tokens: Tokens) -> None:
        """Called while changing the state."""


def writer_key(state: State) -> str:
    return f"{state.settings.prefix}:writer"


def _begin_run(state: State) -> str:
    run, runs = secrets.token_hex(8), state.store.delivery_runs
    with state.changing():
        runs.value = [*runs.value[-_RUNS_KEPT:], run]
        state.commit(sync=True)
    return run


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
        self._key, self._run = writer_key(state), _begin_run(state)

    def keys(self) -> list[str]:
        return [self._key]

    def judge(self, found: Tokens) -> Finding:
        token = found[self._key]
        run, intact = token.partition(":")[0], bool(token) and token == self._store.delivery_token.value
        stale = frozenset[int]() if intact and run == self._run else ALL_PARTS
        foreign = bool(token) and run != self._run and run not in self._store.delivery_runs.value
        lost = not token and self._store.delivery_token.value.startswith(self._run)
        return Finding(ALL_PARTS, stale, foreign, intact, ALL_PARTS if lost else frozenset(), not token)

    def tokens(self, parts: frozenset[int]) -> Tokens:
        return {self._key: f"{self._run}:{secrets.token_hex(8)}"}

    def written(self, tokens: Tokens) -> None:
        self._store.delivery_token.value = tokens[self._key]


class SharedClaim:
    """Each part has a token that starts with its epoch. Whoever finds a higher one has lost it."""

    def __init__(self, state: State, cluster: Cluster, group: Group) -> None:
        self._store, self._cluster, self._group = state.store, cluster, group
        self._key = writer_key(state)
        _begin_run(state)
        self._written: dict[str, str] = {}
        self._named = False

    def keys(self) -> list[str]:
        return [self._key, *(f"{self._key}:{part}" for part in self._group.epochs)]

    def judge(self, found: Tokens) -> Finding:
        writer, parts, stale, lost = found[self._key], set(), set(), set()
        for part, epoch in self._group.epochs.items():
            key = f"{self._key}:{part}"
            if key in found and (theirs := int(found[key].partition(":")[0] or 0)) <= epoch:
                parts.add(part)
                token, written = found[key], self._written.get(key, "")
                if theirs < epoch or token != written or writer != self._name:
                    stale.add(part)
                    if (
                        written.startswith(f"{epoch}:")
                        and token in ("", written)
                        and writer in ("", self._name)
                    ):
                        lost.add(part)
        self._named = writer == self._name
        ours = writer in ("", self._name) or writer.partition(":")[0] in self._store.delivery_runs.value
        foreign = bool(parts) and not ours
        return Finding(frozenset(parts), frozenset(stale), foreign, lost=frozenset(lost), unsigned=not writer)

    def tokens(self, parts: frozenset[int]) -> Tokens:
        epochs, fresh = self._group.epochs, secrets.token_hex(8)
        tokens = {f"{self._key}:{part}": f"{epochs.get(part, 0)}:{fresh}" for part in parts}
        # Set each time, it would fail the other workers' transactions.
        return tokens if self._named else tokens | {self._key: self._name}

    def written(self, tokens: Tokens) -> None:
        self._written |= tokens
        self._store.delivery_token.value = self._name  # which says that this store has written

    @property
    def _name(self) -> str:
        """A store that began with a later content topic lacks what the earlier one held."""
        first = next(iter(self._cluster.content.among(self._store.positions.value)), "")
        return f"workers of {self._cluster.id} {first.rpartition('/')[0]}"
