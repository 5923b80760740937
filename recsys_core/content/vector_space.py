"""A store has one vector space, and knows the model behind it by the contents of its files."""

from msgspec.structs import replace

from recsys_core.catalogue.features import digest, text_to_embed
from recsys_core.content.store import ContentStore
from recsys_core.text.embedding import Embedder
from recsys_core.text.vectors import as_vector
from schemas.settings import NO_MODEL, Settings

_SAMPLE = 32
_SAME = 0.98  # a quantised model's output varies a little between processors


def adopt_model(store: ContentStore, old: Settings, new: Settings, embedder: Embedder) -> bool:
    """Forget the vectors if another model made them, and return whether it did."""
    files = NO_MODEL if new.embedding.supplied else embedder.digest()  # a mistyped name fails here
    if store.model_files.value:
        changed = files != store.model_files.value
    else:
        changed = old.embedding.model != new.embedding.model or not _made_by(embedder, store, old)
    if files != store.model_files.value:
        store.model_files.value = files
    if changed or not store.vector_space.value:
        store.vector_space.value = files
    if changed:
        for id, item in store.items.items():
            store.items[id] = replace(item, features=replace(item.features, vector=None), embedded=None)
        store.vector_length.value = 0
        store.ignored.value = replace(store.ignored.value, embeddings=0)
    return changed


def _made_by(embedder: Embedder, store: ContentStore, settings: Settings) -> bool:
    """For a store that has not yet noted its model's files, some texts are embedded again."""
    ids = [id for id, item in store.items.items() if item.embedded]
    for id in ids[:: 1 + len(ids) // _SAMPLE]:
        item, text = store.items[id], text_to_embed(store.records[id], settings)
        if item.features.vector and item.embedded == digest(text):
            theirs, ours = as_vector(item.features.vector), as_vector(embedder.embed(text) or b"")
            if len(theirs) != len(ours) or theirs @ ours < _SAME:
                return False
    return True
