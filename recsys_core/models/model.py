"""A trained model at work on an index."""

from pathlib import Path
from typing import Self

import numpy as np

from recsys_core.models import network
from recsys_core.models.inputs import InputMaker, Past
from recsys_core.models.vocabulary import Inputs, Vocabulary
from recsys_core.similarity.arrays import Values, with_room
from recsys_core.similarity.index import ContentIndex
from recsys_core.text.vectors import Vector

_WEIGHTS, _VOCABULARY = "weights.npz", "vocabulary.json"
_ROWS_AT_ONCE = 1_000


class Model:
    def __init__(self, vocabulary: Vocabulary, weights: Inputs, index: ContentIndex) -> None:
        self.vocabulary, self.weights, self._index = vocabulary, weights, index
        self._inputs = InputMaker(vocabulary, index)
        empty = np.zeros((0, weights["item_ids"].shape[1]), np.float32)
        self._item_vectors = dict.fromkeys(index.settings.contexts, empty)
        self._revision = 0

    @classmethod
    def load(cls, folder: Path, index: ContentIndex) -> Self:
        with np.load(folder / _WEIGHTS) as weights:
            return cls(
                Vocabulary.model_validate_json((folder / _VOCABULARY).read_bytes()), dict(weights), index
            )

    def save(self, folder: Path) -> None:
        np.savez(folder / _WEIGHTS, allow_pickle=False, **self.weights)
        (folder / _VOCABULARY).write_text(self.vocabulary.model_dump_json(), encoding="utf-8")

    def follow_index(self) -> bool:
        """Give some new or changed items their vectors. Return whether more are waiting."""
        index = self._index
        if self._revision == index.revision:
            return False
        changed = index.changed_since(self._revision)
        rows = changed[:_ROWS_AT_ONCE]
        self._inputs.learn(rows)
        for context, vectors in self._item_vectors.items():
            vectors = self._item_vectors[context] = with_room(vectors, index.size)
            vectors[rows] = network.item_tower(np, self.weights, self._inputs.items(rows, context))
        self._revision = int(index.revisions[rows[-1]]) if len(rows) < len(changed) else index.revision
        return self._revision != index.revision

    def item_vectors(self, context: str) -> Vector:
        while self.follow_index():
            pass
        return self._item_vectors[context][: self._index.size]

    def tower_scores(self, past: Past, context: str) -> Vector:
        """The reader's dot product with each row."""
        items = self.item_vectors(context)
        scores: Vector = items @ network.reader_tower(np, self.weights, self._inputs.readers([past]))[0]
        return scores

    def rank(self, features: Values) -> Values:
        standard = (features - self.weights["ranker_mean"]) / self.weights["ranker_spread"]
        scores: Values = network.ranker(np, self.weights, standard)
        return scores
