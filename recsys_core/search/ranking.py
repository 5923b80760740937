"""The items that match a text."""

import numpy as np

from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.similarity.arrays import Mask, Rows, Values
from recsys_core.text.embedding import Embedder
from recsys_core.text.words import Wording, count_words
from schemas.settings import Settings


def query_vector(embedder: Embedder, settings: Settings, text: str) -> bytes | None:
    return None if settings.embedding.supplied else embedder.embed(text)


def matches(live: LiveCatalogue, text: str, vector: bytes | None, eligible: Mask) -> tuple[Rows, Values]:
    scores = np.zeros(live.index.size)
    for language in +live.languages:
        keywords = live.store.rarities.value.keywords(language, count_words(Wording(language, [text], "")))
        scores = np.maximum(scores, live.index.keywords.dot(keywords, live.index.size))
    rows = np.flatnonzero(eligible & (scores > 0))
    return rows, scores[rows]
