"""When an event counts as having happened."""

from recsys_core.catalogue.features import digest
from recsys_core.catalogue.record import Stamp
from recsys_core.pipeline.state import State
from recsys_core.store.entries import LOCAL_PARTITION, Logged
from schemas.events import Event, Unpublish
from schemas.reader_events import Erase, ReaderEvent
from schemas.times import unix_time

_SKEW_SECONDS = 60
_ROUNDED_SECONDS = 2


def stamp_of(state: State, event: Event, logged: Logged, now: float) -> Stamp:
    """Call it while changing the state, with the store's time."""
    store = state.store
    # A wild timestamp from a broker or a producer would outvote every later event.
    arrival = logged.arrival if logged.arrival <= now + _SKEW_SECONDS else now
    on_arrival = Stamp(arrival, arrival, logged.partition, logged.offset)
    said = logged.envelope.file_time if event.at is None else unix_time(event.at, state.settings.zone)
    if said is None:
        return on_arrival
    at = state.time.translated(said) if logged.partition == LOCAL_PARTITION else said

    if at > arrival or said <= store.latest_early.value:
        # An event from a fast clock keeps the time of its first arrival, however often it comes.
        early = store.early_reader_events if isinstance(event, ReaderEvent) else store.early_content
        given = {name: value for name, value in vars(event).items() if name in event.model_fields_set}
        if first := early.get(key := digest((given, said))):
            return first
        if at > arrival:
            early[key], store.latest_early.value = on_arrival, max(said, store.latest_early.value)
            return on_arrival

    # Cut to the second, a takedown would lose to a publish earlier in that second.
    takes_down = isinstance(event, Unpublish) or (isinstance(event, Erase) and event.reader is not None)
    if takes_down and event.at is not None and said % 1 == 0 and arrival - at < _ROUNDED_SECONDS:
        return on_arrival
    return Stamp(at, arrival, logged.partition, logged.offset)
