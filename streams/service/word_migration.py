"""Before format 4, words were counted and weighted otherwise, and three signals were missing."""

import numpy as np
from msgspec.structs import replace

from recsys_core.content.header import Header
from recsys_core.content.reconfigure import queue_all_items
from recsys_core.content.store import ContentStore
from recsys_core.text.term_vectors import TermVector, levels_of
from recsys_core.text.vectors import as_vector
from schemas.settings import DEFAULT_WEIGHTS, EARLIER_DEFAULT_WEIGHTS

_AT_ONCE = 500


def migrate_words(header: Header) -> None:
    """Each item keeps its old keywords until it is counted again. The caller makes the last commit."""
    transaction, store = header.transaction, ContentStore(header.transaction)
    for id, item in store.items.items():
        if item.counted:
            features = replace(item.features, keywords=_in_levels(item.features.keywords))
            store.items[id] = replace(item, features=features, counted=b"")
        if len(transaction.changes) >= _AT_ONCE:
            transaction.commit()
    queue_all_items(store)
    store.relist_all()
    if settings := header.remembered_settings():  # which spell out the defaults
        contexts = {
            name: rules.model_copy(update={"weights": DEFAULT_WEIGHTS})
            for name, rules in settings.contexts.items()
            if rules.weights == EARLIER_DEFAULT_WEIGHTS
        }
        renewed = settings.model_copy(update={"contexts": settings.contexts | contexts})
        header.settings.value = renewed.model_dump_json()


def _in_levels(old: TermVector) -> TermVector:
    """Where its levels should be, it has a float32 for each term."""
    if not old:
        return old
    levels = levels_of(as_vector(old.packed_levels).astype(np.float64))
    return TermVector.of(old.hashes, levels, float(np.linalg.norm(levels)))
