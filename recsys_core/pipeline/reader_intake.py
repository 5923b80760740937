"""Intake of what readers did: their deeds wait in an inbox, and an erase takes effect."""

import math
from collections import defaultdict
from collections.abc import Iterable

from recsys_core.catalogue.record import Stamp
from recsys_core.pipeline.state import State
from recsys_core.readers.history import Arrived, deed_of, fingerprint
from schemas.reader_events import Erase, Feedback, ReaderEvent


def take_in_reader_events(state: State, timed: Iterable[tuple[ReaderEvent, Stamp]], lasting: bool) -> None:
    """`lasting` says that they come from the content topic, which keeps them for good."""
    store, newest = state.store, state.audience.now
    deeds: defaultdict[str, list[Arrived]] = defaultdict(list)
    for event, stamp in timed:
        if not isinstance(event, Erase):
            deeds[event.reader].append((deed_of(event, stamp.at), stamp.arrival))
            newest = max(newest, stamp.at) if isinstance(event, Feedback) else newest
        elif event.reader is not None:
            state.readers_due.add(event.reader, deeds.pop(event.reader, []), urgent=True)
            _erase(state, fingerprint(event.reader), stamp.at, lasting)
            _note_if_overruled(state, event.reader)
        elif _erase(state, bytes.fromhex(event.reader_hash or ""), stamp.at, lasting):
            store.hashed_erases.value += 1  # only a pass over all readers can find this one
    for reader, new in deeds.items():
        state.readers_due.add(reader, new)
    if newest > state.audience.now:
        state.audience.now = store.feedback_clock.value = newest


def erased_until(state: State, reader: str) -> float:
    return state.store.erased.get_or(fingerprint(reader), -math.inf)


def _erase(state: State, reader: bytes, at: float, lasting: bool) -> bool:
    """Return whether it reaches further than the reader's earlier erases."""
    store = state.store
    if is_new := at > store.erased.get_or(reader, -math.inf):
        store.erased[reader] = store.erases_to_copy[reader] = at
    if lasting and at >= store.erased[reader]:
        del store.erases_to_copy[reader]
    state.rejects.forget_reader(reader)
    return is_new


def _note_if_overruled(state: State, reader: str) -> None:
    times = [deed.at for deed, _ in state.readers_due.waiting(reader)]
    if activity := state.store.activity.get(reader):
        times.append(activity.latest)
    is_overruled = max(times, default=-math.inf) > erased_until(state, reader)
    state.overruled_erases.set(fingerprint(reader).hex(), is_overruled)
