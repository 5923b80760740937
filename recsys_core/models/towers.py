"""The trained towers at work on an index."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from recsys_core.models import network
from recsys_core.models.inputs import InputMaker, Past, reader_inputs
from recsys_core.models.network import NUMPY
from recsys_core.models.vocabulary import Inputs, Vocabulary
from recsys_core.similarity.arrays import Values, with_room
from recsys_core.similarity.index import ContentIndex
from recsys_core.text.vectors import Vector

_WEIGHTS, _VOCABULARY = "weights.npz", "vocabulary.json"
_ROWS_AT_ONCE = 1_000
_AGELESS = np.zeros(network.AGE_PLACES, np.float32)


class FrozenTowers:
    def __init__(self, vocabulary: Vocabulary, weights: Inputs, index: ContentIndex) -> None:
        self.vocabulary, self.weights = vocabulary, weights
        self.inputs = InputMaker(vocabulary, weights.get("text_projection"))
        # Towers from 0.1.0 know nothing of age.
        self.age_table: Vector = network.age_table(NUMPY, weights) if "age_slopes" in weights else _AGELESS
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
            changed = index.changed_since(self._revision)
            for start in range(0, len(changed), _ROWS_AT_ONCE):
                self.inputs.learn(index, rows := changed[start : start + _ROWS_AT_ONCE])
                for context, vectors in self._item_vectors.items():
                    vectors = self._item_vectors[context] = with_room(vectors, index.size)
                    inputs = self.inputs.items(index, rows, context)
                    vectors[rows] = network.item_tower(NUMPY, self.weights, inputs)
            self._revision = index.revision

    def item_vectors(self, index: ContentIndex, context: str) -> Vector:
        self.follow(index)
        return self._item_vectors[context][: index.size]

    def reader_vectors(self, index: ContentIndex, pasts: Sequence[Past]) -> Vector:
        self.follow(index)
        inputs = reader_inputs(NUMPY, self.inputs.table, self.inputs.numbered(pasts))
        vectors: Vector = network.reader_tower(NUMPY, self.weights, inputs)
        return vectors

    def age_scores(self, ages: Values) -> Vector:
        """What an item's age, in seconds, adds to the dot product."""
        scores: Vector = self.age_table[network.age_places(NUMPY, ages).astype(np.intp)]
        return scores
