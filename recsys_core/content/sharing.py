"""Several workers divide the embedding and use one lexicon, through the features topic."""

import time
from collections import deque
from collections.abc import Iterator

from msgspec import Struct, msgpack
from msgspec.structs import replace

from recsys_core.catalogue.partitions import LEADING_PARTITION, partition_of_item
from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.content.vector_queue import VectorQueue
from recsys_core.store.database import Database
from recsys_core.store.tables import Table, Transaction
from recsys_core.tags.machine import Lexicon

LEXICON = "lexicon"

_PATIENCE_SECONDS = 10  # for another worker's vector


class SharedVector(Struct, frozen=True, array_like=True, tag=0):
    id: str
    model: str
    text: bytes  # its digest
    vector: bytes | None


class Received:
    """What the features topic has brought for the catalogue."""

    def __init__(self, source: Transaction | Database) -> None:
        self.vectors = Table(source, "shared_vectors", str, SharedVector)
        self.lexicons = Table(source, "shared_lexicons", str, bytes)  # the latest, and its id

    @property
    def lexicon_id(self) -> bytes:
        return self.lexicons.get("id") or b""


class Sharing:
    def __init__(self, catalogue: LiveCatalogue, received: Received) -> None:
        self._catalogue, self._store, self._received = catalogue, catalogue.store, received
        # Other threads set these three.
        self.partitions = frozenset[int]()  # whose items we embed
        self.arrived: deque[str] = deque()  # the items whose vectors have come
        self.backfill: Iterator[None] | None = None
        # To be sent. None takes a vector back.
        self.vectors: dict[str, SharedVector | None] = {}
        self.lexicon: bytes | None = None
        self._partitions_seen, self._taken_on = self.partitions, ""
        self._offered_when_sent: bytes | None = None

    def resume(self, queue: VectorQueue) -> None:
        """When idle, also take on one that has waited long, from the end that its owner reaches last."""
        while self.arrived:
            queue.resume(self.arrived.popleft())
        if self._partitions_seen != self.partitions:
            self._partitions_seen = self.partitions
            for id in list(queue.parked):
                queue.resume(id)
        if not (self._catalogue.jobs or queue.first()):
            long_ago = time.monotonic() - _PATIENCE_SECONDS
            self._taken_on = next((id for id, at in reversed(queue.parked.items()) if at < long_ago), "")
            queue.resume(self._taken_on)

    def vector_of(self, id: str, text: bytes) -> SharedVector | None:
        found = self._received.vectors.get(id)
        return found if found and (found.model, found.text) == (self._store.model_files.value, text) else None

    def leaves_to_others(self, id: str) -> bool:
        return partition_of_item(id) not in self.partitions and id != self._taken_on

    def send_vector(self, id: str, text: bytes, vector: bytes | None) -> None:
        self.vectors[id] = SharedVector(id, self._store.model_files.value, text, vector)

    def withdraw_vector(self, id: str) -> None:
        if partition_of_item(id) in self.partitions and not self._catalogue.settings.embedding.supplied:
            self.vectors[id] = None

    def stored_vectors(self) -> Iterator[None]:
        """Send, a step at a time, those that a store has from running alone."""
        for id in [] if self._catalogue.settings.embedding.supplied else list(self._catalogue.index.rows):
            if (
                (item := self._store.items.get(id))
                and item.embedded
                and not self._store.vector_jobs.get(id)  # or it would replace a newer one
                and not self.vector_of(id, item.embedded)
            ):
                self.send_vector(id, item.embedded, item.features.vector)
            yield

    def step(self) -> bool:
        if self.backfill and next(self.backfill, "done"):
            self.backfill = None
        return bool(self.backfill)

    def renewal_due(self) -> bool:
        offered, catalogue = self._received.lexicon_id, self._catalogue
        outdated = catalogue.rarities_outdated() or (not offered and bool(catalogue.index.rows))
        return LEADING_PARTITION in self.partitions and outdated

    def send_lexicon(self, lexicon: Lexicon) -> None:
        """We too adopt it only when it comes back, so the topic's order decides between two leaders."""
        self.lexicon, self._offered_when_sent = msgpack.encode(lexicon), self._received.lexicon_id

    def lexicon_is_on_its_way(self) -> bool:
        if self._received.lexicon_id not in (b"", self._offered_when_sent):
            self._offered_when_sent = None
        return self._offered_when_sent is not None

    def lexicon_waits(self) -> bool:
        return self._received.lexicon_id not in (b"", self._store.lexicon_adopted.value)

    def take_lexicon(self) -> Lexicon:
        # The id is read first. If a newer lexicon comes in between, it is taken once more.
        self._store.lexicon_adopted.value = self._received.lexicon_id
        lexicon = msgpack.decode(self._received.lexicons[LEXICON], type=Lexicon)
        number = self._store.rarities.value.number + 1  # each store counts its tables itself
        return lexicon._replace(rarities=replace(lexicon.rarities, number=number))
