"""Bringing a store of an earlier format up to date. A migration that is cut short runs again."""

import json
from itertools import islice

from msgspec.structs import replace

from recsys_core.readers.history import Deed
from recsys_core.store.database import Table
from recsys_core.store.entries import Readings
from recsys_core.store.feature_store import FeatureStore

_READERS_AT_ONCE = 1_000


def migrate(store: FeatureStore, now: float) -> None:
    if store.format.value == 1:
        _from_1(store, now)
        store.format.value = 2
        store.database.commit(sync=True)


def _from_1(store: FeatureStore, now: float) -> None:
    latest = max(store.last_arrival.value, store.feedback_clock.value)
    arrival, histories = max(now, latest), store.histories.items()
    while some := list(islice(histories, _READERS_AT_ONCE)):
        for reader, history in some:
            store.histories[reader] = replace(history, arrivals=[arrival] * len(history.deeds()))
            store.activity[reader] = replace(store.activity[reader], first_arrival=arrival)
        store.database.commit()

    # The rest is written together with the new number.
    store.clock.value = Readings(latest)
    for key, deeds in Table(store.database, "inbox", tuple[str, int], list[Deed]).items():
        store.inbox[key] = [(deed, arrival) for deed in deeds]
    for reader_hash, at in store.erased.items():
        store.erases_to_copy[reader_hash] = at
    if store.settings.value:
        settings = json.loads(store.settings.value)
        if not settings["pixel"]["trusted_proxies"]:  # the default of the time, which nobody chose
            del settings["pixel"]["trusted_proxies"]
        store.settings.value, store.vector_space.value = json.dumps(settings), settings["embedding"]["model"]
        if settings["split"] and not store.split_since.value:  # it is as old as the store
            arrivals = (record.reset.arrival for _, record in store.records.items() if record.reset)
            store.split_since.value = min(arrivals, default=now)
