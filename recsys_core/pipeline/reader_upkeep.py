"""Upkeep of readers: fold new deeds into each history, and give the counters the difference."""

import math
import secrets
import time
from collections.abc import Iterator

from msgspec.structs import replace

from recsys_core.feeds.taste import languages_read
from recsys_core.pipeline.clock import PROBATION
from recsys_core.pipeline.expiry import expire
from recsys_core.pipeline.pairing import PartnerUpkeep
from recsys_core.pipeline.reader_intake import erased_until
from recsys_core.pipeline.slices import SLICE_SECONDS, work_a_slice
from recsys_core.pipeline.state import State
from recsys_core.pipeline.time_correction import correct_times, review_schedules
from recsys_core.pipeline.votes import recount
from recsys_core.readers.history import Arrived, History, Retention, history_of
from recsys_core.readers.observations import Reader, observe
from recsys_core.readers.partners import Step, changed_steps
from recsys_core.store.entries import Activity, Job, Urgency

_PURGE_EVERY_SECONDS = 3600
_FOLD_SECONDS = 0.004  # under the lock at a time


class ReaderUpkeep:
    """Only one thread at a time may call `work`."""

    def __init__(self, state: State) -> None:
        self._state, self._store = state, state.store
        self._expiry: Iterator[None] | None = None
        self._purged_at = -math.inf
        self._partners = PartnerUpkeep(state)
        self._reviewed_at = 0.0
        self._follow_clock()

    def work(self, seconds: float = SLICE_SECONDS) -> bool:
        self._follow_clock()
        return work_a_slice(self._state, self._step, seconds)

    def _step(self) -> bool:
        state, steps = self._state, list[Step]()
        with state.changing():
            if folding := bool(state.readers_due):
                deadline, retention = time.monotonic() + _FOLD_SECONDS, state.retention()
                while state.readers_due and time.monotonic() < deadline:
                    steps += self._fold(*state.readers_due.take(), retention)
                self._partners.add(steps)
        if self._partners.step() or folding:
            return True
        with state.changing():
            return self._look_for_expired() or self._purge()

    def _follow_clock(self) -> None:
        state = self._state
        with state.changing():
            if correction := state.time.take_correction():
                correct_times(state, correction)
                self._partners, self._expiry = PartnerUpkeep(state), None
            readings = state.time.readings
            # A young store may have begun under a wrong clock. To an old one, the new clock is suspect.
            if readings.ahead and readings.back_since < PROBATION and readings.back_to != self._reviewed_at:
                self._reviewed_at = readings.back_to
                review_schedules(state, readings.wall)

    def _fold(self, id: str, arrived: list[Arrived], retention: Retention) -> list[Step]:
        state, store, erased = self._state, self._store, erased_until(self._state, id)
        old, old_history = store.readers.get(id) or Reader(), store.histories.get(id) or History()
        old_deeds, new_deeds = old_history.deeds(), [deed for deed, _ in arrived]
        history = history_of([*old_history.arrived(), *arrived], erased, retention)
        observations = observe(history.actions, state.settings.feedback.actions)
        rows = state.audience.replace(old.observations, observations)
        for item in recount(store, state.settings.tags, id, old_history.votes, history.votes):
            state.jobs.add(item, Job(Urgency.USUAL, dated=state.audience.now, sent=state.clock(), bulk=False))
        if times := [deed.at for deed in history.deeds()]:
            keeps_key = old.key and (erased == -math.inf or all(deed.at > erased for deed in old_deeds))
            kept = old if keeps_key else Reader(secrets.randbits(62) + 1)
            reader = Reader(kept.key, history.choices, observations.tobytes(), kept.languages)
            store.histories[id] = history
            store.readers[id] = replace(reader, languages=tuple(sorted(languages_read(reader, state.index))))
            store.activity[id] = Activity(
                history.actions[0].at if history.actions else max(times),
                max(times),
                min(history.arrivals[: len(history.actions)], default=max(history.arrivals)),
            )
        else:
            del store.histories[id], store.readers[id], store.activity[id]
        if bool(times) != bool(old.key):
            store.reader_count.value += 1 if times else -1
        if not times or (erased > -math.inf and any(deed.at <= erased for deed in [*old_deeds, *new_deeds])):
            store.purge_due.value = True
        for watcher in state.watchers:
            watcher.reader_changed(id, max(times, default=math.inf))
            watcher.counts_changed(rows)
        return changed_steps(old.observations, observations)

    def _look_for_expired(self) -> bool:
        if not self._expiry and not self._state.expiry_due():
            return False
        self._expiry = self._expiry or expire(self._state)
        if next(self._expiry, "done"):
            self._expiry = None
        return True

    def _purge(self) -> bool:
        """RocksDB only marks what is deleted. Rewriting its files is slow, so erases share one pass."""
        if not self._store.purge_due.value or time.monotonic() < self._purged_at + _PURGE_EVERY_SECONDS:
            return False
        self._state.commit()
        for table in self._store.personal_tables:
            table.purge()
        self._store.purge_due.value, self._purged_at = False, time.monotonic()
        return True
