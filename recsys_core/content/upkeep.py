"""Bringing the index and the lists in line with the records, a step at a time."""

from msgspec.structs import replace

from recsys_core.catalogue.features import Item, digest, display_of, features_of, next_change, wording_of
from recsys_core.catalogue.link_terms import MOST_CITED, Links
from recsys_core.catalogue.record import Record
from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.content.item_vectors import ItemVectors
from recsys_core.content.jobs import ROUTINE, Job, Sweep, Urgency
from recsys_core.content.language_check import check_language
from recsys_core.content.read_ahead import ReadAhead, Words
from recsys_core.content.rebuild import Rebuild
from recsys_core.content.search_terms import changed_terms
from recsys_core.content.sharing import Sharing
from recsys_core.tags.machine import with_stand_ins
from recsys_core.text.embedding import Embedder
from recsys_core.text.terms import Terms
from recsys_core.text.words import count_words


class Upkeep:
    def __init__(self, catalogue: LiveCatalogue, embedder: Embedder, sharing: Sharing | None) -> None:
        self._catalogue, self._store = catalogue, catalogue.store
        self._sharing, self.rebuild = sharing, Rebuild(catalogue, sharing)
        self.vectors = ItemVectors(catalogue, embedder, sharing)
        self._read_ahead = ReadAhead(catalogue)

    def queue_scheduled(self) -> None:
        """The items that the clock has shown, hidden or aged."""
        catalogue, now = self._catalogue, self._catalogue.clock()
        while (id := catalogue.schedule.first_due(now)) is not None:
            urgency = Urgency.TAKEDOWN if id in catalogue.index.rows else Urgency.USUAL
            catalogue.jobs.add(id, Job(urgency, dated=now, sent=now, bulk=False))
            catalogue.schedule.set(id, None)

    def step(self) -> bool:
        """Return whether there was anything to do."""
        did_job, did_refill = self._do_job(), self._refill_short_list()
        did_live_vector = not self._catalogue.jobs.has_urgent() and self.vectors.step(only_live=True)
        return (
            did_job
            or did_refill
            or did_live_vector
            or self.rebuild.step()
            or bool(self._sharing and self._sharing.step())
            or (not self.rebuild.is_held() and self.vectors.step())
        )

    def _refill_short_list(self) -> bool:
        with self._catalogue.held() as catalogue:
            return catalogue.neighbours.refill_short(
                lambda row: self._store.items[catalogue.index.ids[row]].features, busy=bool(catalogue.jobs)
            )

    def _do_job(self) -> bool:
        catalogue, zone, now = self._catalogue, self._catalogue.settings.zone, self._catalogue.clock()
        if not (next_job := catalogue.jobs.next()):
            return False
        id, job = next_job
        record, old = self._store.records[id], self._store.items.get(id)
        is_hidden = record.why_hidden(now, zone)
        words = None if is_hidden else self._read_ahead.words_of(id, record)
        new, counts = (None, None) if is_hidden else self._prepare(id, record, old, job, words, now)
        terms = None if is_hidden else words.search_terms if words else changed_terms(catalogue, id, record)
        with catalogue.held():
            if new and terms:
                self._store.search_terms[id] = terms
                catalogue.search.put(new.row, terms)
            if counts is not None:
                self._store.word_counts[id] = counts
            if old != new:
                self._apply(id, old, new, job)
        check_language(catalogue, id, record, old, new)
        catalogue.schedule.set(id, next_change(record, catalogue.settings, now))
        catalogue.jobs.finish(id)
        self._read_ahead.follow()
        return True

    def _prepare(
        self, id: str, record: Record, old: Item | None, job: Job, words: Words | None, now: float
    ) -> tuple[Item, Terms | None]:
        """The item as it should stand in the index, and its word counts if they changed."""
        index, settings = self._catalogue.index, self._catalogue.settings
        wording, rarities = wording_of(record, settings), self._store.rarities.value
        counted = digest((wording, record.fields.links, record.fields.body_links))
        is_counted = old and old.counted == counted
        counts = (
            self._store.word_counts[id] if is_counted else words.counts if words else count_words(wording)
        )
        written_under = old.written_under if old and is_counted else rarities.number
        vector, embedded = self.vectors.vector_for(id, record, old, job)
        known = None if self._awaits_rarities(job) else counts
        features, row = features_of(record, settings, known, rarities, vector, now, id), index.row_for(id)
        if known is not None:
            with self._catalogue.held():
                features = replace(features, cited=index.terms.cited(features.links, row))
            features = with_stand_ins(features, record, settings, self._store.lexicon)
        item = Item(row, features, display_of(record, settings), counted, embedded, written_under)
        return item, None if is_counted else counts

    def _awaits_rarities(self, job: Job) -> bool:
        """A first import's words and links are weighed once, in the sweep after the first count."""
        return job.bulk and job != ROUTINE and not self._sharing and not self._store.rarities.value.number

    def _is_left_to_a_sweep(self, old: Item | None, new: Item, job: Job) -> bool:
        """Whether every list is about to be made again, so that repairing some now would be wasted."""
        catalogue = self._catalogue
        if old and _placing(old) != _placing(new):  # it must leave some lists at once
            return False
        if old and self._store.sweep.value in (Sweep("reweigh"), Sweep("relist")):
            return job.bulk or replace(old.features, too_old_for=new.features.too_old_for) == new.features
        # An import this large renews the rarities.
        is_rewritten = not old or old.counted != new.counted
        return job.bulk and is_rewritten and catalogue.rarities_outdated(coming=len(catalogue.jobs))

    def _apply(self, id: str, old: Item | None, new: Item | None, job: Job) -> None:
        catalogue = self._catalogue
        if new is None:
            catalogue.neighbours.remove(id)
            self.vectors.queue.discard(id)
            if self._sharing:
                self._sharing.withdraw_vector(id)
        elif old and old.features == new.features:
            pass
        elif self._is_left_to_a_sweep(old, new, job):
            catalogue.neighbours.put_unlisted(id, new.features)
            self._store.relist_all()
        else:
            catalogue.neighbours.put(id, new.features)
        catalogue.replace_item(id, old, new)
        if not self._awaits_rarities(job):
            self._queue_linked(*(item.features.links if item else Links() for item in (old, new)))
        if not job.bulk:
            catalogue.changes.sent[id] = job.sent

    def _queue_linked(self, old: Links, new: Links) -> None:
        """The items whose `cited` may have changed."""
        index, jobs = self._catalogue.index, self._catalogue.jobs
        for row in index.terms.linked_from_one(old, new):
            if index.ids[row] not in jobs and (old.outgoing or index.traits[row].cited < MOST_CITED):
                links = self._store.items[index.ids[row]].features.links
                if index.terms.cited(links, row) != index.traits[row].cited:
                    jobs.add(index.ids[row], ROUTINE)


def _placing(item: Item) -> object:
    features = item.features
    return features.language, features.contexts, features.group, features.blocked, features.pinned
