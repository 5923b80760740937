"""The towers' inputs for items of the index and for readers, the same in training and in serving."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_core.models.vocabulary import TRAITS, Inputs, Vocabulary, names_of
from recsys_core.similarity.arrays import Rows, with_room
from recsys_core.similarity.index import ContentIndex

RECENT_READS = 32
_FADING = {"latest": 0.7, "recent": 0.97}  # what each earlier read counts, relative to the one after it


class Past(NamedTuple):
    """All that the reader tower may know of a reader at one moment."""

    key: int
    reads: Rows  # latest first
    interests: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()


class InputMaker:
    def __init__(self, vocabulary: Vocabulary, index: ContentIndex) -> None:
        self.vocabulary, self.index = vocabulary, index
        self._traits = [trait for trait in TRAITS if trait in vocabulary.names]
        self._numbers = {kind: vocabulary.numbered(kind, []) for kind in ("items", *self._traits)}

    def learn(self, rows: Rows) -> None:
        """Look at these rows of the index again."""
        index = self.index
        self._numbers = {kind: with_room(numbers, index.size) for kind, numbers in self._numbers.items()}
        self._numbers["items"][rows] = self.vocabulary.numbered("items", [(id,) for id in index.ids[rows]])
        for trait in self._traits:
            names = [names_of(index.traits.get(row), trait) for row in rows.tolist()]
            self._numbers[trait][rows] = self.vocabulary.numbered(trait, names)

    def items(self, rows: Rows, context: str) -> Inputs:
        shares: dict[Any, float] = self.index.settings.contexts[context].shares

        def share(signal: str) -> NDArray[np.float32]:
            return np.full(
                (len(rows), 1), min(1, shares[signal] / self.vocabulary.full_shares[signal]), np.float32
            )

        inputs: Inputs = {"item": self._numbers["items"][rows, 0]}
        for trait in self._traits:
            inputs[trait] = self._numbers[trait][rows]
            inputs[f"{trait}_weights"], inputs[f"{trait}_share"] = _even_weights(inputs[trait]), share(trait)
        if self.vocabulary.text_length:
            inputs["text"], inputs["text_share"] = self._vectors(rows), share("semantic")
        return inputs

    def readers(self, pasts: Sequence[Past]) -> Inputs:
        vocabulary, count = self.vocabulary, len(pasts)
        reads = np.full((count, RECENT_READS), -1)
        for place, past in enumerate(pasts):
            reads[place, : len(past.reads)] = past.reads[:RECENT_READS]
        there, reads = reads >= 0, np.maximum(reads, 0)
        inputs: Inputs = {
            "reader": vocabulary.numbered("readers", [(str(past.key),) for past in pasts])[:, 0]
        }
        inputs["read"] = self._numbers["items"][reads, 0] * there
        for span, fading in _FADING.items():
            weights = (there * fading ** np.arange(RECENT_READS)).astype(np.float32)
            inputs[f"{span}_weights"] = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1)
        recency = inputs["recent_weights"]
        for trait in {"type", "collections", "categories"} & {*self._traits}:
            numbers = self._numbers[trait][reads] * there[..., None]
            inputs[trait] = numbers.reshape(count, -1)
            inputs[f"{trait}_weights"] = (_even_weights(numbers) * recency[..., None]).reshape(count, -1)
        # Chosen interests enter where reading would have put them, so a profile alone gives a useful vector.
        for kind in {"categories", "labels", "signals"} & vocabulary.names.keys():
            numbers = vocabulary.numbered(
                kind, [past.signals if kind == "signals" else past.interests for past in pasts]
            )
            for name, values in ((kind, numbers), (f"{kind}_weights", _even_weights(numbers))):
                inputs[name] = np.hstack([inputs[name], values]) if name in inputs else values
        if vocabulary.text_length:
            inputs["text"] = (recency[:, None, :] @ self._vectors(reads))[:, 0]
        return inputs

    def _vectors(self, rows: Rows) -> NDArray[np.float32]:
        vectors, length = self.index.vectors, self.vocabulary.text_length
        return np.zeros((*rows.shape, length), np.float32) if not vectors.length else vectors.exact[rows]


def _even_weights(numbers: NDArray[np.int32]) -> NDArray[np.float32]:
    there = (numbers > 0).astype(np.float32)
    weights: NDArray[np.float32] = there / np.sqrt(np.maximum(there.sum(axis=-1, keepdims=True), 1))
    return weights
