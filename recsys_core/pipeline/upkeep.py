"""Stage two: bring features and lists in line with the records, in short slices."""

from msgspec.structs import replace

from recsys_core.catalogue.features import (
    Item,
    digest,
    display_of,
    features_of,
    shown_in,
    text_to_embed,
    wording_of,
)
from recsys_core.catalogue.record import Record
from recsys_core.pipeline.rebuild import Rebuild
from recsys_core.pipeline.reconfigure import relist_all
from recsys_core.pipeline.sharing import Sharing
from recsys_core.pipeline.slices import SLICE_SECONDS, work_a_slice
from recsys_core.pipeline.state import State
from recsys_core.store.entries import Job, Urgency
from recsys_core.tags.machine import with_stand_ins
from recsys_core.text.embedding import Embedder
from recsys_core.text.terms import Terms
from recsys_core.text.vectors import as_vector
from recsys_core.text.words import count_words
from schemas.errors import UsageError


class Upkeep:
    """Only one thread at a time may call `work`."""

    def __init__(self, state: State, embedder: Embedder, sharing: Sharing) -> None:
        self._state, self._store, self._embedder = state, state.store, embedder
        self._sharing, self.rebuild = sharing, Rebuild(state, sharing)

    def work(self, seconds: float = SLICE_SECONDS) -> bool:
        self._queue_due_turns()
        return work_a_slice(self._state, self._step, seconds)

    def _step(self) -> bool:
        did_job, did_refill = self._do_job(), self._refill_short_list()
        return did_job or did_refill or self.rebuild.step()

    def _queue_due_turns(self) -> None:
        state, now = self._state, self._state.clock()
        with state.changing():
            while (id := state.schedule.first_due(now)) is not None:
                urgency = Urgency.TAKEDOWN if id in state.index.rows else Urgency.USUAL
                state.jobs.add(id, Job(urgency, dated=now, sent=now, bulk=False))
                state.schedule.set(id, None)
            self._sharing.check_patience()

    def _refill_short_list(self) -> bool:
        state = self._state
        with state.changing():
            return state.neighbours.refill_short(
                lambda row: self._store.items[state.index.ids[row]].features, busy=bool(state.jobs)
            )

    def _do_job(self) -> bool:
        state, zone, now = self._state, self._state.settings.zone, self._state.clock()
        with state.reading():
            if not (turn := state.jobs.next()):
                return False
            id, job = turn
            record, old = self._store.records[id], self._store.items.get(id)
            if self._awaits_a_vector(id, job, record, old):
                state.jobs.park(id)
                return True
        # Counting and embedding are slow, so intake and readers go on meanwhile.
        new, counts = (None, None) if record.why_hidden(now, zone) else self._prepare(id, record, old)
        with state.changing():
            # If it changed meanwhile, this version is still progress, unless it must no longer be shown.
            current = state.jobs.is_current(id, job)
            if current or shown_in(record, state.settings, now) <= shown_in(
                self._store.records[id], state.settings, now
            ):
                if counts is not None:
                    self._store.word_counts[id] = counts
                self._apply(id, old, new, job)
            if current:
                state.schedule.set(id, record.next_turn(now, zone))
                state.jobs.finish(id)
        return True

    def _awaits_a_vector(self, id: str, job: Job, record: Record, old: Item | None) -> bool:
        settings = self._state.settings
        if (
            job.urgency
            or not self._sharing.leaves_to_others(id)
            or record.why_hidden(self._state.clock(), settings.zone)
        ):
            return False
        embedded = digest(text) if (text := text_to_embed(record, settings)) else None
        return bool(
            embedded and not (old and old.embedded == embedded) and not self._sharing.vector_of(id, embedded)
        )

    def _prepare(self, id: str, record: Record, old: Item | None) -> tuple[Item, Terms | None]:
        """The item as it should stand in the index, and its word counts if they changed."""
        settings, rarities = self._state.settings, self._store.rarities.value
        wording, text = wording_of(record, settings), text_to_embed(record, settings)
        counted, embedded = digest(wording), digest(text) if text else None
        if old and old.counted == counted:
            counts, keywords, written_under = None, old.features.keywords, old.written_under
        else:
            counts = count_words(wording)
            keywords, written_under = rarities.keywords(wording.language, counts), rarities.number
        if settings.embedding.supplied:
            vector = self._supplied_vector(record)
        elif old and old.embedded == embedded:
            vector = old.features.vector
        else:
            vector = self._computed_vector(id, text) if text else None
        with self._state.reading():
            row = self._state.index.row_for(id)
        features = features_of(record, settings, keywords, vector)
        features = with_stand_ins(features, record, settings, self._store.lexicon)
        return Item(row, features, display_of(record, settings), counted, embedded, written_under), counts

    def _supplied_vector(self, record: Record) -> bytes | None:
        vector = record.fields.embedding
        if vector is None or self._state.accepts_vector(len(as_vector(vector))):
            return vector
        # It came while a model was set, when lengths went unchecked.
        with self._state.changing():
            ignored = self._store.ignored
            ignored.value = replace(ignored.value, embeddings=ignored.value.embeddings + 1)
        return None

    def _computed_vector(self, id: str, text: str) -> bytes | None:
        with self._state.reading():
            given = self._sharing.vector_of(id, digest(text))
        if not given and self._store.model_files.value not in ("", self._embedder.digest()):
            raise UsageError(
                "embedding.model: its files have changed. Run `seealso import` or `seealso serve`, "
                "which embed every item again."
            )
        vector = given.vector if given else self._embedder.embed(text)
        if not given:
            with self._state.changing():
                self._sharing.give_vector(id, digest(text), vector)
        if vector and not self._state.accepts_vector(len(as_vector(vector))):
            raise UsageError("embedding.model: its vectors have changed in length; run `seealso import`")
        return vector

    def _apply(self, id: str, old: Item | None, new: Item | None, job: Job) -> None:
        state = self._state
        if old == new:
            return
        if new is None:
            state.neighbours.remove(id)
            self._sharing.forget_vector(id)
        elif old is None and job.bulk and state.rarities_outdated(coming=len(state.jobs)):
            # An import this large renews the rarities and with them every list, so lists made now are wasted.
            state.neighbours.put_unlisted(id, new.features)
            relist_all(self._store)
        elif old is None or old.features != new.features:
            state.neighbours.put(id, new.features)
        state.replace_item(id, old, new)
        if not job.bulk:
            state.freshness.listed(id, job.sent, state.clock())
