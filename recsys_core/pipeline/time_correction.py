"""Moving back the times that were stored while the server's clock ran ahead."""

from msgspec.structs import replace

from recsys_core.catalogue.record import Stamp
from recsys_core.pipeline.clock import Correction
from recsys_core.pipeline.state import State
from recsys_core.readers.history import history_of
from recsys_core.store.entries import Job, Pairing, Urgency
from schemas.times import DAY


def correct_times(state: State, correction: Correction) -> None:
    """Call it while changing the state."""
    state.commit()
    shift, store = _Shift(correction), state.store
    _correct_content(state, shift)
    _correct_readers(state, shift)
    for cell in (store.last_arrival, store.feedback_clock, store.trained_at, store.split_since):
        cell.value = shift.time(cell.value)
    state.audience.now = store.feedback_clock.value
    for offset, logged in store.log.items():
        store.log[offset] = replace(logged, arrival=shift.time(logged.arrival))
    for number, reject in store.rejects.items():
        store.rejects[number] = replace(reject, at=shift.time(reject.at))
    review_schedules(state, correction.now)
    state.commit(sync=True)


def review_schedules(state: State, now: float) -> None:
    """The clock may have shown or hidden these items before their time."""
    for id, record in state.store.records.items():
        if record.next_turn(now, state.settings.zone) is not None:
            urgency = Urgency.TAKEDOWN if id in state.index.rows else Urgency.USUAL
            state.jobs.add(id, Job(urgency, dated=now, sent=now, bulk=True))


class _Shift:
    def __init__(self, correction: Correction) -> None:
        self.now, self.least, self.most = correction

    def time(self, time: float, early: bool = False) -> float:
        return min(self.now, time - (self.most if early else self.least)) if time > self.now else time

    def stamp(self, stamp: Stamp, early: bool = False) -> Stamp:
        return stamp._replace(at=self.time(stamp.at, early), arrival=self.time(stamp.arrival, early))


def _correct_content(state: State, shift: _Shift) -> None:
    store = state.store
    for id, record in store.records.items():
        # Where the true time is in doubt, a publish is put early and a takedown late.
        early = record.published
        corrected = replace(
            record,
            reset=record.reset and shift.stamp(record.reset, early),
            edits={name: shift.stamp(stamp, early) for name, stamp in record.edits.items()},
            picked=record.picked and shift.stamp(record.picked, early=True),
        )
        if corrected != record:
            store.records[id] = corrected
            state.jobs.add(id, Job(Urgency.USUAL, dated=shift.now, sent=shift.now, bulk=True))
    for key, row in store.searches.items():
        if row.stamp.arrival > shift.now:
            store.searches[key] = replace(row, stamp=shift.stamp(row.stamp, early=True))
    for table in (store.early_content, store.early_reader_events):
        for event, stamp in table.items():
            if stamp.arrival > shift.now:
                table[event] = shift.stamp(stamp, early=True)


def _correct_readers(state: State, shift: _Shift) -> None:
    store = state.store
    for table in (store.erased, store.erases_to_copy):
        for fingerprint, at in table.items():
            if at > shift.now:
                table[fingerprint] = shift.time(at)
    for key, parcel in store.inbox.items():
        store.inbox[key] = [(replace(deed, at=shift.time(deed.at)), shift.time(at)) for deed, at in parcel]
    # Beside a read that lay far ahead, the older counts have decayed past recovery.
    recounts = shift.least > DAY and store.feedback_clock.value > shift.now
    for reader, history in store.histories.items():
        if moved := max(history.arrivals) > shift.now:
            store.histories[reader] = history_of(
                (replace(deed, at=shift.time(deed.at)), shift.time(at)) for deed, at in history.arrived()
            )
        if recounts:
            store.readers[reader] = replace(store.readers[reader], packed=b"")
        if moved or recounts:
            state.readers_due.add(reader, [])
    if recounts:
        for counters in (store.tallies, store.partners, store.steps):
            counters.clear()
        store.pairing.value = Pairing()
        state.audience.reload()
