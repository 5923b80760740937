"""Moving back the times that were stored while the server's clock ran ahead."""

from msgspec.structs import replace

from recsys_core.catalogue.features import next_change
from recsys_core.catalogue.record import Stamp, merge
from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.content.jobs import Job, Urgency
from recsys_core.times.clock import Correction
from schemas.events import Unpublish


def correct_times(catalogue: LiveCatalogue, correction: Correction, now: float) -> None:
    """Call it when nothing waits in the transaction."""

    def moved(stamp: Stamp, early: bool) -> Stamp:
        at, arrival = (correction.applied_to(time, now, early) for time in stamp[:2])
        return stamp._replace(at=at, arrival=arrival)

    store = catalogue.store
    overruled = {id: moved(stamp, early=False) for id, stamp in store.overruled_takedowns.value.items()}
    for id, record in store.records.items():
        # Where the true time is in doubt, a publish is put early and a takedown late.
        corrected = replace(
            record,
            reset=record.reset and moved(record.reset, record.published),
            edits={name: moved(stamp, record.published) for name, stamp in record.edits.items()},
            picked=record.picked and moved(record.picked, early=True),
        )
        if id in overruled:  # it may have lost only to the wrong clock
            corrected = merge(corrected, Unpublish(event="unpublish", id=id), overruled[id])
            if not corrected.published:
                del overruled[id]
        if corrected != record:
            store.records[id] = corrected
            urgency = Urgency.TAKEDOWN if record.published > corrected.published else Urgency.USUAL
            catalogue.jobs.add(id, Job(urgency, dated=now, sent=now, bulk=True))
    store.overruled_takedowns.value = overruled
    for key, row in store.searches.items():
        if row.stamp.arrival > now:
            store.searches[key] = replace(row, stamp=moved(row.stamp, early=True))
    for event, stamp in store.times.early.items():
        if stamp.arrival > now:
            store.times.early[event] = moved(stamp, early=True)
    store.split_since.value = correction.applied_to(store.split_since.value, now)
    review_schedules(catalogue, now)


def review_schedules(catalogue: LiveCatalogue, now: float) -> None:
    """The clock may have shown, hidden or aged these items before their time."""
    for id, record in catalogue.store.records.items():
        if next_change(record, catalogue.settings, now) is not None:
            urgency = Urgency.TAKEDOWN if id in catalogue.index.rows else Urgency.USUAL
            catalogue.jobs.add(id, Job(urgency, dated=now, sent=now, bulk=True))
