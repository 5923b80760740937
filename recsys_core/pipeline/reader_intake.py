"""Intake of what readers did: their deeds wait in an inbox, and an erase takes effect."""

import math
from collections import defaultdict
from collections.abc import Iterable

from recsys_core.pipeline.state import State
from recsys_core.readers.history import Deed, deed_of, fingerprint
from schemas.reader_events import Feedback, ReaderEvent

_SKEW_SECONDS = 60


def take_in_reader_events(state: State, timed: Iterable[tuple[ReaderEvent, float]]) -> None:
    store, newest = state.store, state.audience.now
    deeds: defaultdict[str, list[Deed]] = defaultdict(list)
    for event, stamped in timed:
        # A broker's wild timestamp would move the clock for good, and expire every reader.
        at = min(stamped, state.clock() + _SKEW_SECONDS)
        if deed := deed_of(event, at):
            deeds[event.reader].append(deed)
            newest = max(newest, at) if isinstance(event, Feedback) else newest
        else:
            store.erased[fingerprint(event.reader)] = max(at, erased_until(state, event.reader))
            state.rejects.forget_reader(event.reader)
            state.readers_due.add(event.reader, [], urgent=True)
    for reader, new in deeds.items():
        state.readers_due.add(reader, new)
    if newest > state.audience.now:
        state.audience.now = store.feedback_clock.value = newest


def erased_until(state: State, reader: str) -> float:
    time = state.store.erased.get(fingerprint(reader))
    return -math.inf if time is None else time
