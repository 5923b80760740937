"""A trained model at work on an index."""

import threading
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
        self.vocabulary, self.weights = vocabulary, weights
        self._inputs = InputMaker(vocabulary, index)
        empty = np.zeros((0, weights["item_ids"].shape[1]), np.float32)
        self._item_vectors = dict.fromkeys(index.settings.contexts, empty)
        self._revision, self._following = 0, threading.Lock()

    @classmethod
    def load(cls, folder: Path, index: ContentIndex) -> Self:
        with np.load(folder / _WEIGHTS) as weights:
            return cls(
                Vocabulary.model_validate_json((folder / _VOCABULARY).read_bytes()), dict(weights), index
            )

    def save(self, folder: Path) -> None:
        np.savez(folder / _WEIGHTS, allow_pickle=False, **self.weights)
        (folder / _VOCABULARY).write_text(self.vocabulary.model_dump_json(), encoding="utf-8")

    def follow(self, index: ContentIndex) -> None:
        """Give new and changed items their vectors. An older snapshot of the index may use them too."""
        with self._following:
            if self._revision >= index.revision:
                return
            self._inputs.index, changed = index, index.changed_since(self._revision)
            for start in range(0, len(changed), _ROWS_AT_ONCE):
                self._inputs.learn(rows := changed[start : start + _ROWS_AT_ONCE])
                for context, vectors in self._item_vectors.items():
                    vectors = self._item_vectors[context] = with_room(vectors, index.size)
                    vectors[rows] = network.item_tower(np, self.weights, self._inputs.items(rows, context))
            self._revision = index.revision

    def item_vectors(self, index: ContentIndex, context: str) -> Vector:
        self.follow(index)
        return self._item_vectors[context][: index.size]

    def tower_scores(self, index: ContentIndex, past: Past, context: str) -> Vector:
        """The reader's dot product with each row."""
        items = self.item_vectors(index, context)
        scores: Vector = items @ network.reader_tower(np, self.weights, self._inputs.readers([past]))[0]
        return scores

    def rank(self, features: Values) -> Values:
        standard = (features - self.weights["ranker_mean"]) / self.weights["ranker_spread"]
        scores: Values = network.ranker(np, self.weights, standard)
        return scores
