"""An unpublished text as the source of a list. Nothing of it is stored."""

from recsys_core.catalogue.features import Features, features_of, text_to_embed, wording_of
from recsys_core.catalogue.record import Record, Stamp, merge
from recsys_core.content.catalogue import AnyCatalogue, Catalogue
from recsys_core.queries.listing import Listed
from recsys_core.tags.machine import with_stand_ins
from recsys_core.text.embedding import Embedder
from recsys_core.text.vectors import as_vector
from recsys_core.text.words import count_words
from schemas.errors import UsageError
from schemas.events import DraftItem
from schemas.results import DraftEntry


def features_of_draft(catalogue: Catalogue, embedder: Embedder, draft: DraftItem) -> Features:
    """As they would be if it were published now."""
    settings, store, now = catalogue.settings, catalogue.store, catalogue.clock()
    record = merge(Record(), draft, Stamp(now, now, 0, 0))
    fields, wording = record.fields, wording_of(record, settings)
    if not (any(wording.headings) or fields.text or fields.collections or fields.embedding or fields.links):
        raise UsageError("item: has nothing to match by; give it a title, text, html or labels")
    text = text_to_embed(record, settings)
    vector = fields.embedding if settings.embedding.supplied else embedder.embed(text) if text else None
    if vector and store.vector_length.value not in (0, length := len(as_vector(vector))):
        raise UsageError(
            f"item.embedding: has {length} numbers, and this store's have {store.vector_length.value}"
        )
    features = features_of(record, settings, count_words(wording), store.rarities.value, vector, now)
    return with_stand_ins(features, record, settings, store.lexicon)


def entries_for_draft(catalogue: AnyCatalogue, draft: Features, entries: Listed) -> list[DraftEntry]:
    items = ((id, score, catalogue.store.items[id]) for id, score in entries)
    return [
        DraftEntry(id=id, score=score, linked=draft.links.lead_to(item.features.links), **dict(item.card()))
        for id, score, item in items
    ]
