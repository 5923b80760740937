"""Giving items their vectors: a live change at once, and a backfill after its lists by words."""

from msgspec.structs import replace

from recsys_core.catalogue.features import Item, digest, text_to_embed
from recsys_core.catalogue.record import Record
from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.content.jobs import Job
from recsys_core.content.sharing import Sharing
from recsys_core.content.vector_queue import VectorJob, VectorQueue
from recsys_core.text.embedding import Embedder
from recsys_core.text.vectors import as_vector
from schemas.errors import UsageError

# From about this share of a large catalogue, making all lists again costs less than repairing them.
_LARGE_SHARE = 1 / 8


class ItemVectors:
    def __init__(self, catalogue: LiveCatalogue, embedder: Embedder, sharing: Sharing | None) -> None:
        self._catalogue, self._store = catalogue, catalogue.store
        self._embedder, self._sharing = embedder, sharing
        self.queue = VectorQueue(self._store.vector_jobs)

    def vector_for(
        self, id: str, record: Record, old: Item | None, job: Job
    ) -> tuple[bytes | None, bytes | None]:
        """The vector that the item has for now, and the digest of its text. A better one may be queued."""
        settings, waiting = self._catalogue.settings, self.queue.discard(id)
        if settings.embedding.supplied:
            return self._supplied(record), None
        if not (text := text_to_embed(record, settings)):
            return None, None
        # Most edits are small, so the old vector serves better than none until the new one comes.
        held = (old.features.vector, old.embedded) if old else (None, None)
        if held[1] == digest(text):
            return held
        is_live = self._catalogue.jobs.came_alone(id, job)
        if found := self._obtain(id, text, may_embed=is_live and not job.urgency):
            return found
        due = VectorJob.after(job, is_live)
        self.queue.add(id, min(due, waiting or due))  # it never loses its place to a later change
        return held

    def lists_due(self) -> int:
        """All of them, once the last vector of a large backfill has come."""
        is_due = self._store.lists_lack_vectors.value and not self.queue.backfill
        return max(1, self._catalogue.index.size) if is_due else 0

    def step(self, only_live: bool = False) -> bool:
        """Return whether there was anything to do."""
        catalogue, store = self._catalogue, self._store
        if not only_live and self.lists_due():
            store.lists_lack_vectors.value = False
            store.relist_all()
            return True
        if not (first := self.queue.first()) or (only_live and not first[1].is_live):
            return False
        id, job = first
        if not (text := text_to_embed(store.records[id], catalogue.settings)):  # it has just changed
            self.queue.discard(id)
        elif found := self._obtain(id, text, may_embed=True):
            self._attach(id, job, *found)
            self.queue.discard(id)
        else:
            self.queue.park(id)
        return True

    def _attach(self, id: str, job: VectorJob, vector: bytes | None, embedded: bytes) -> None:
        old, lacking = self._store.items[id], self._store.lists_lack_vectors
        new = replace(old, features=replace(old.features, vector=vector), embedded=embedded)
        with self._catalogue.held() as catalogue:
            is_large = self.queue.backfill >= _LARGE_SHARE * len(catalogue.index.rows)
            if not job.is_live and (lacking.value or is_large):
                lacking.value = True
                catalogue.neighbours.put_unlisted(id, new.features)
            else:
                catalogue.neighbours.put(id, new.features)
            catalogue.replace_item(id, old, new)

    def _supplied(self, record: Record) -> bytes | None:
        if (vector := record.fields.embedding) is None or self._fits(vector):
            return vector
        # It came while a model was set, when lengths went unchecked.
        ignored = self._store.ignored
        ignored.value = replace(ignored.value, embeddings=ignored.value.embeddings + 1)
        return None

    def _obtain(self, id: str, text: str, may_embed: bool) -> tuple[bytes | None, bytes] | None:
        """The text's vector and digest, from another worker or from the model. None if they must wait."""
        sharing, embedded = self._sharing, digest(text)
        if given := sharing and sharing.vector_of(id, embedded):
            vector = given.vector
        elif not may_embed or (sharing and sharing.leaves_to_others(id)):
            return None
        elif self._store.model_files.value not in ("", self._embedder.digest()):
            raise UsageError(
                "embedding.model: its files have changed. Run `seealso import` or `seealso serve`, "
                "which embed every item again."
            )
        else:
            vector = self._embedder.embed(text)
            if sharing:
                sharing.send_vector(id, embedded, vector)
        if vector and not self._fits(vector):
            raise UsageError("embedding.model: its vectors have changed in length; run `seealso import`")
        return vector, embedded

    def _fits(self, vector: bytes) -> bool:
        """The first vector sets the length of all."""
        length = self._store.vector_length
        if not length.value:
            length.value = len(as_vector(vector))
        return len(as_vector(vector)) == length.value
