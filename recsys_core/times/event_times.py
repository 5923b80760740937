"""When an event counts as having happened."""

from collections.abc import Callable

from recsys_core.catalogue.incoming import LOCAL_PARTITION, Logged
from recsys_core.catalogue.record import Stamp
from recsys_core.store.tables import Cell, Table, Transaction
from recsys_core.times.clock import StoreClock
from schemas.events import Event
from schemas.settings import Settings
from schemas.times import unix_time

SKEW_SECONDS = 60
_ROUNDED_SECONDS = 2


def stated_time(event: Event, logged: Logged, settings: Settings, clock: StoreClock) -> float:
    """The event's own, else its file's, else that of its arrival."""
    said = logged.envelope.file_time if event.at is None else unix_time(event.at, settings.zone)
    if said is None:
        return logged.arrival
    return clock.translated(said) if logged.partition == LOCAL_PARTITION else said


class EventTimes:
    """Remembers the events whose time was in the future on arrival, so that a repeat gains nothing."""

    def __init__(self, transaction: Transaction, name: str) -> None:
        self.early = Table(transaction, f"early_{name}", bytes, Stamp)
        self.latest = Cell(transaction, f"latest_early_{name}", float, 0.0)  # the latest time that one stated

    def settle(self, stated: Stamp, now: float, identity: Callable[[], bytes], takes_down: bool) -> Stamp:
        # A wild timestamp from a broker or a producer would outvote every later event.
        arrival = stated.arrival if stated.arrival <= now + SKEW_SECONDS else now
        at, on_arrival = stated.at, stated._replace(at=arrival, arrival=arrival)
        if at > arrival or at <= self.latest.value:
            if first := self.early.get(key := identity()):
                return first
            if at > arrival:
                self.early[key], self.latest.value = on_arrival, max(at, self.latest.value)
                return on_arrival
        # Cut to the second, a takedown would lose to a publish earlier in that second.
        if takes_down and at % 1 == 0 and arrival - at < _ROUNDED_SECONDS:
            return on_arrival
        return on_arrival._replace(at=at)
