"""Merging readers' steps into what is read together, in rounds that grow with the load."""

import time
from collections.abc import Iterator
from itertools import islice

import numpy as np
from msgspec.structs import replace

from recsys_core.pipeline.state import State
from recsys_core.readers.partners import STEP, Pairs, Step

_ROUND_BYTES = 1_000_000 * STEP.itemsize
_ITEMS_AT_ONCE = 50
_REST = 3  # while steps keep coming, how many times a round's length passes before the next
_MOST_REST_SECONDS, _QUIET_SECONDS = 20, 0.5


class PartnerUpkeep:
    def __init__(self, state: State) -> None:
        self._state, self._store = state, state.store
        self._round: Iterator[int] | None = None
        self._spent = self._rest_until = self._added_at = 0.0
        self._may_rest = False  # not when a round had to leave steps behind

    def add(self, steps: list[Step]) -> None:
        """Call it while changing the state."""
        if steps:
            pairing, self._added_at = self._store.pairing.value, time.monotonic()
            self._store.steps[pairing.end] = np.array(steps, STEP).tobytes()
            self._store.pairing.value = replace(pairing, end=pairing.end + 1)

    def step(self) -> bool:
        pairing, start = self._store.pairing.value, time.monotonic()
        if pairing.start == pairing.end or (
            start < self._rest_until and start < self._added_at + _QUIET_SECONDS
        ):
            return False
        self._round = self._round or self._begin()
        with self._state.changing():
            done = list(islice(self._round, _ITEMS_AT_ONCE))
            for watcher in self._state.watchers:
                watcher.counts_changed(self._state.index.visible_rows(done))
            self._spent += time.monotonic() - start
            if len(done) == _ITEMS_AT_ONCE:
                self._store.pairing.value = replace(self._store.pairing.value, after=done[-1])
            else:
                self._end()
        return True

    def _begin(self) -> Iterator[int]:
        """After a restart, the round that was under way is resumed."""
        pairing, steps = self._store.pairing.value, bytearray()
        resumed, until = pairing.until > pairing.start, pairing.start
        while until < (pairing.until if resumed else pairing.end) and (resumed or len(steps) < _ROUND_BYTES):
            with self._state.reading():
                steps += self._store.steps[until]
            until += 1
        with self._state.changing():
            self._store.pairing.value = replace(pairing, until=until)
        self._may_rest = until == pairing.end
        return Pairs(np.frombuffer(steps, STEP)).merge_into(self._store.partners, pairing.after)

    def _end(self) -> None:
        pairing = self._store.pairing.value
        for number in range(pairing.start, pairing.until):
            del self._store.steps[number]
        self._store.pairing.value = replace(pairing, start=pairing.until, after=-1)
        if self._may_rest and pairing.end > pairing.until:
            self._rest_until = time.monotonic() + min(_REST * self._spent, _MOST_REST_SECONDS)
        self._round, self._spent = None, 0.0
