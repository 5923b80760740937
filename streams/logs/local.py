"""A log in the store itself, which holds an event only until intake has merged it."""

import math
import threading
from collections.abc import Sequence

from recsys_core.pipeline.intake import Batch
from recsys_core.pipeline.state import State
from recsys_core.store.entries import LOCAL_PARTITION, Envelope, Logged
from streams.logs.base import is_full

_PARTITION = "local"


class LocalLog:
    def __init__(self, state: State) -> None:
        self._state, self._store = state, state.store
        self._next = self._store.positions.value.get(_PARTITION, 0)
        self._appended = threading.Event()
        # A crash may have come between a commit and its release.
        with state.changing():
            offset = self._next - 1
            while self._store.log.get(offset):
                del self._store.log[offset]
                offset -= 1

    def append(self, keyed: Sequence[tuple[str, Envelope]]) -> dict[int, str]:
        store = self._store
        with self._state.changing():
            # Arrivals never go back, even if the clock does, or an older save would win over a newer one.
            arrival = max(self._state.time(), math.nextafter(store.last_arrival.value, math.inf))
            for offset, (_, envelope) in enumerate(keyed, store.log_end.value):
                store.log[offset] = Logged(envelope, arrival, LOCAL_PARTITION, offset)
            store.log_end.value += len(keyed)
            store.last_arrival.value = arrival
            self._state.commit(sync=True)
        self._appended.set()
        return {}

    def read(self, wait: float) -> Batch | None:
        self._appended.clear()
        if self._next == self._store.log_end.value:
            self._appended.wait(wait)
        records: list[Logged] = []
        size = 0
        with self._state.reading():
            while not (full := is_full(len(records), size)) and self._next < self._store.log_end.value:
                records.append(self._store.log[self._next])
                size += len(records[-1].envelope.raw)
                self._next += 1
        return Batch(records, {_PARTITION: self._next}, full=full) if records else None

    def release(self, batch: Batch) -> None:
        with self._state.changing():
            for logged in batch.records:
                del self._store.log[logged.offset]
            self._state.commit()

    def ends(self) -> dict[str, int]:
        return {_PARTITION: self._store.log_end.value}
