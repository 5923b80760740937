"""What a worker takes from the others and gives to them: its parts, vectors, and the lexicon."""

import time
from typing import NamedTuple

from msgspec import DecodeError, Struct, msgpack
from msgspec.structs import replace

from recsys_core.catalogue.features import Item, digest
from recsys_core.catalogue.parts import LEADING_PART, part_of
from recsys_core.pipeline.intake import Batch
from recsys_core.pipeline.reconfigure import relist_all
from recsys_core.pipeline.state import State
from recsys_core.store.entries import LOCAL_PARTITION, SharedVector, Sweep
from recsys_core.tags.machine import Lexicon

_PATIENCE_SECONDS = 10  # for another worker's vector


class _SharedLexicon(Struct, array_like=True, tag=1):
    packed: bytes


class Gift(NamedTuple):
    part: int
    value: bytes | None  # None takes an earlier one back


class Sharing:
    """Call it under the state's lock."""

    def __init__(self, state: State, shared: bool) -> None:
        self._state, self._store = state, state.store
        self.outbox: dict[str, Gift] = {}  # by key
        self.lexicon_on_its_way = False
        self._taken_on = ""
        state.shared = shared
        if shared:
            state.neighbours.keep_to(frozenset())
        elif self._store.was_shared.value:
            relist_all(self._store)
            self._store.delivery_token.value = ""
        self._store.was_shared.value = shared
        state.commit()

    def assign(self, parts: frozenset[int]) -> None:
        state = self._state
        if parts - state.neighbours.parts:
            sweep = self._store.sweep.value
            if sweep and sweep.phase != "fill":
                relist_all(self._store)
            else:
                self._store.sweep.value = Sweep("fill")
        state.neighbours.keep_to(parts)
        for id in [id for id in state.jobs.parked if part_of(id) in parts]:
            state.jobs.resume(id)

    def vector_of(self, id: str, text: bytes) -> SharedVector | None:
        found = self._store.shared_vectors.get(id) if self._state.shared else None
        return found if found and (found.model, found.text) == (self._store.model_files.value, text) else None

    def leaves_to_others(self, id: str) -> bool:
        return not self._state.neighbours.owns(id) and id != self._taken_on

    def check_patience(self) -> None:
        """When idle, take on one that has waited long, from the end that its owner reaches last."""
        jobs, long_ago = self._state.jobs, time.monotonic() - _PATIENCE_SECONDS
        if jobs.all_parked():
            self._taken_on = next((id for id, since in reversed(jobs.parked.items()) if since < long_ago), "")
            jobs.resume(self._taken_on)

    def give_if_missing(self, id: str, item: Item) -> None:
        """A store that ran alone has vectors that no other worker has."""
        if item.embedded and not self.vector_of(id, item.embedded):
            self.give_vector(id, item.embedded, item.features.vector)

    def give_vector(self, id: str, text: bytes, vector: bytes | None) -> None:
        if self._state.shared:
            made = SharedVector(id, self._store.model_files.value, text, vector)
            self.outbox[f"vector:{id}"] = Gift(part_of(id), msgpack.encode(made))

    def forget_vector(self, id: str) -> None:
        if self._store.shared_vectors.get(id):
            del self._store.shared_vectors[id]
        if (
            self._state.shared
            and self._state.neighbours.owns(id)
            and not self._state.settings.embedding.supplied
        ):
            self.outbox[f"vector:{id}"] = Gift(part_of(id), None)

    def give_lexicon(self, lexicon: Lexicon) -> None:
        """We too adopt it only when it comes back, so the topic's order decides between two leaders."""
        self.outbox["lexicon"] = Gift(LEADING_PART, msgpack.encode(_SharedLexicon(msgpack.encode(lexicon))))
        self.lexicon_on_its_way = True

    def take_lexicon(self) -> Lexicon:
        lexicon = msgpack.decode(self._store.shared_lexicon[0], type=Lexicon)
        self._store.lexicon_adopted.value = self._store.lexicon_offered.value
        # Each store counts its tables itself.
        return lexicon._replace(
            rarities=replace(lexicon.rarities, number=self._store.rarities.value.number + 1)
        )

    def receive(self, batch: Batch) -> None:
        store = self._store
        if any(
            label.endswith(f"/{LEADING_PART}")
            for label in batch.positions.keys() - store.positions.value.keys()
        ):
            store.lexicon_offered.value, self.lexicon_on_its_way = b"", False  # the topic is a new one
        for logged in batch.records:
            try:
                given = msgpack.decode(logged.envelope.raw, type=SharedVector | _SharedLexicon)
            except DecodeError:  # a vector that was taken back
                continue
            if isinstance(given, SharedVector):
                store.shared_vectors[given.id] = given
                self._state.jobs.resume(given.id)
            else:
                store.shared_lexicon[0], self.lexicon_on_its_way = given.packed, False
                store.lexicon_offered.value = digest((given.packed, logged.offset))
        store.positions.value |= batch.positions
        self._state.commit()


def count_local_only(state: State) -> int:
    """How many items and search rows owe something to an event that is not on Kafka."""
    with state.reading():
        if not state.store.log_end.value:
            return 0
        state.commit()
        records, searches = state.store.records.items(), state.store.searches.items()
    stamps = ((record.reset, record.picked, *record.edits.values()) for _, record in records)
    local = sum(any(stamp and stamp.partition == LOCAL_PARTITION for stamp in own) for own in stamps)
    return local + sum(row.stamp.partition == LOCAL_PARTITION for _, row in searches)
