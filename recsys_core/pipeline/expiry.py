"""The pass that finds what is past the retention, and the readers whom an erase names by hash."""

import math
from collections.abc import Iterator

from recsys_core.pipeline.reader_intake import erased_until
from recsys_core.pipeline.state import State
from schemas.parsing import readers_named_in


def expire(state: State) -> Iterator[None]:
    """Take each step while changing the state."""
    store, kept, erases = state.store, state.retention(), state.store.hashed_erases.value
    state.commit()
    seeks_erased = erases != store.hashed_erases_applied.value
    for reader, activity in store.activity.items():
        expired = not kept.keeps(activity.oldest, activity.first_arrival)
        erased = seeks_erased and erased_until(state, reader) > -math.inf
        if expired or erased:
            state.readers_due.add(reader, [], urgent=erased)
        yield
    for number, reject in store.rejects.items():
        for reader in readers_named_in(reject.raw):
            if reject.at < kept.arrived_from or reject.at <= erased_until(state, reader):
                state.rejects.forget(number)
                store.purge_due.value = True
        yield
    for event, stamp in store.early_reader_events.items():
        if stamp.arrival < kept.arrived_from:
            del store.early_reader_events[event]
        yield
    store.expired.value, store.hashed_erases_applied.value = kept, erases
