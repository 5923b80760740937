"""Parses feedback and keys it by reader, since a producer's keys cannot be trusted. It keeps no state."""

from collections import Counter
from collections.abc import Sequence
from typing import cast

from recsys_core.catalogue.incoming import Logged, Screen, reject, with_ignored
from recsys_core.readers.aliases import Login
from recsys_core.readers.history import hash_of, interaction_of
from recsys_core.readers.messages import AliasArrival, Arrival, ReaderMessage, erasure_of
from recsys_core.store.database import Database
from recsys_core.store.tables import Transaction
from recsys_core.times.clock import StoreClock
from recsys_core.times.event_times import stated_time
from schemas.parsing import BadEventError
from schemas.reader_events import READER_EVENTS, ReaderEvent
from schemas.settings import Settings
from streams.runtime.processor import Processor
from streams.runtime.topology import COUNTERS, READERS, CounterMessage, Gap, IgnoredFields, Outputs


class Router(Processor):
    def __init__(self, database: Database, settings: Settings, time: StoreClock) -> None:
        self.transaction, self._settings, self._time = Transaction(database), settings, time
        self._screen = Screen(settings, READER_EVENTS)

    def process(self, messages: Sequence[Logged | Gap]) -> Outputs:
        routed, others, ignored = list[ReaderMessage](), list[CounterMessage](), Counter[str]()
        for logged in messages:
            if isinstance(logged, Gap):
                continue
            try:
                event = cast(ReaderEvent, self._screen.event_in(logged.envelope))
            except BadEventError as error:
                others.append(reject(logged, str(error), self._time.wall()))
                continue
            at = stated_time(event, logged, self._settings, self._time)
            if event.event == "erase":
                routed.append(erasure_of(event, at, logged.arrival))
            elif event.event == "alias":
                routed.append(
                    AliasArrival(hash_of(event.was), event.was, Login(at, event.reader), logged.arrival)
                )
            else:
                routed.append(
                    Arrival(hash_of(event.reader), event.reader, interaction_of(event, at), logged.arrival)
                )
            if event.model_extra:
                ignored.update(event.model_extra.keys())
        if ignored:
            others.append(IgnoredFields(with_ignored({}, ignored.items())))
        return {READERS: routed, COUNTERS: others}
