"""The towers' inputs for items of the index and for readers, the same in training, serving and export."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_core.models.network import Tensors
from recsys_core.models.vocabulary import TRAITS, Inputs, Vocabulary, names_of
from recsys_core.similarity.arrays import Rows, with_room
from recsys_core.similarity.index import ContentIndex
from recsys_core.text.vectors import Vector
from schemas.settings import DEFAULT_WEIGHTS

RECENT_READS = 32
# What each read counts towards the reader's latest taste, and towards their recent one.
_FADING = (np.array([[0.7], [0.97]]) ** np.arange(RECENT_READS)).astype(np.float32)
_READ_TRAITS = ("type", "collections", "categories")
_PROFILE_KINDS = ("categories", "labels", "signals")


class Past(NamedTuple):
    """All that the reader tower may know of a reader at one moment."""

    key: int
    reads: Rows  # latest first
    interests: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()


class InputMaker:
    """`table` holds the numbered features of each row of the index that it has learned."""

    def __init__(self, vocabulary: Vocabulary, text_projection: Vector | None) -> None:
        """Towers from 0.1.0 have no projection, and take the text vectors whole."""
        self._vocabulary, self._projection = vocabulary, text_projection
        self._traits = [trait for trait in TRAITS if trait in vocabulary.names]
        self.table: Inputs = {"item": np.zeros(1, np.int32)}  # padding looks up the first row
        for trait in self._traits:
            self.table |= _bag(trait, vocabulary.numbered(trait, [()]))
        if length := vocabulary.text_length:
            self.table["text"] = self._projected(np.zeros((1, length), np.float32))

    def learn(self, index: ContentIndex, rows: Rows) -> None:
        """Look at these rows of the index again."""
        numbered = self._vocabulary.numbered
        features: Inputs = {"item": numbered("items", [(id,) for id in index.ids[rows]])[:, 0]}
        traits = [index.traits.get(row) for row in rows.tolist()]
        for trait in self._traits:
            features |= _bag(trait, numbered(trait, [names_of(own, trait) for own in traits]))
        if "text" in self.table and index.vectors.length:
            features["text"] = self._projected(index.vectors.exact[rows])
        self.table = {name: with_room(column, index.size) for name, column in self.table.items()}
        for name, values in features.items():
            self.table[name][rows] = values

    def items(self, index: ContentIndex, rows: Rows, context: str) -> Inputs:
        inputs = {name: column.take(rows, axis=0) for name, column in self.table.items()}
        rules = index.settings.contexts[context]
        shares = self._vocabulary.defaults if rules.weights == DEFAULT_WEIGHTS else rules.shares
        for signal, share in shares.items():
            if (name := "text" if signal == "semantic" else signal) in inputs:
                relative = min(1, share / self._vocabulary.full_shares[signal])
                inputs[f"{name}_share"] = np.array(relative, np.float32)
        return inputs

    def numbered(self, pasts: Sequence[Past]) -> Inputs:
        """What `reader_inputs` takes. Reads are padded with -1."""
        vocabulary = self._vocabulary
        reads = np.full((len(pasts), RECENT_READS), -1, np.int32)
        for place, past in enumerate(pasts):
            reads[place, : len(past.reads)] = past.reads[:RECENT_READS]
        keys = vocabulary.numbered("readers", [(str(past.key),) for past in pasts])
        readers: Inputs = {"reader": keys[:, 0], "reads": reads}
        for kind in vocabulary.names.keys() & _PROFILE_KINDS:
            names = [past.signals if kind == "signals" else past.interests for past in pasts]
            readers |= _bag(kind, vocabulary.numbered(kind, names))
        return readers

    def _projected(self, vectors: Vector) -> Vector:
        return vectors if self._projection is None else vectors @ self._projection


def reader_inputs(ops: Any, table: Tensors, readers: Tensors) -> dict[str, Any]:
    """Join numbered readers with the features of what they read. `ops` is as in `network`."""
    inputs = dict(readers)
    reads = inputs.pop("reads")
    rows, fading = ops.maximum(reads, 0), ops.where(reads[:, None] >= 0, _FADING, np.float32(0))
    fading = fading / ops.maximum(ops.sum(fading, axis=2, keepdims=True), 1.0)
    inputs["read"], inputs["read_weights"] = ops.take(table["item"], rows, axis=0), fading
    if "text" in table:
        inputs["text"] = ops.matmul(fading, ops.take(table["text"], rows, axis=0))
    for trait in table.keys() & _READ_TRAITS:
        numbers = ops.take(table[trait], rows, axis=0)
        weights = ops.take(table[f"{trait}_weights"], rows, axis=0) * fading[:, 1, :, None]
        for name, values in ((trait, numbers), (f"{trait}_weights", weights)):
            flat = ops.reshape(values, (-1, RECENT_READS * table[trait].shape[1]))
            # Chosen interests enter where reading would have put them, so a profile alone is of use.
            inputs[name] = ops.concatenate([flat, inputs[name]], axis=1) if name in inputs else flat
    return inputs


def _bag(kind: str, numbers: NDArray[np.int32]) -> Inputs:
    there = (numbers > 0).astype(np.float32)
    return {
        kind: numbers,
        f"{kind}_weights": there / np.sqrt(np.maximum(there.sum(axis=1, keepdims=True), 1)),
    }
