"""The towers learn to tell the item that a reader took up from the others that they could have."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from recsys_core.models import network
from recsys_core.models.inputs import InputMaker
from recsys_core.models.towers import FrozenTowers
from recsys_core.models.vocabulary import Vocabulary
from recsys_core.similarity.index import ContentIndex
from recsys_core.text.vectors import Vector
from recsys_core.training.batches import BATCH, Batch, Batches
from recsys_core.training.examples import Example, vocabulary_of
from recsys_core.training.fitting import TENSORFLOW, Network

_LEAST_STEPS, _MOST_STEPS = 60, 2_000
_RATE, _WEIGHT_DECAY, _AGE_PENALTY = 0.006, 1.0, 0.05
_REFIT_PASSES, _REFIT_RATE = 0.5, 0.0015
_HALF_LIFE, _REFIT_HALF_LIFE = 0.5, 0.15  # of an example's emphasis, as a share of all examples
_TEXT_LENGTH, _TEXT_NORM, _TEXT_SAMPLE = 128, 2.5, 20_000


class Towers:
    """Each call of `learn` or `refit` goes on from the last, and takes examples oldest first."""

    def __init__(self, vocabulary: Vocabulary, index: ContentIndex, dimensions: int) -> None:
        self._vocabulary, self._trained, self._index = vocabulary, vocabulary.only({}), index
        self._projection = _text_projection(index, vocabulary.text_length)
        self._random = np.random.default_rng(0)
        shapes = network.tower_shapes(vocabulary, dimensions, self._projection.shape[1])
        self._network = Network(shapes, _loss, _WEIGHT_DECAY)

    def learn(self, examples: Sequence[Example], passes: float) -> None:
        self._fit(examples, passes, _RATE, _HALF_LIFE)

    def refit(self, examples: Sequence[Example]) -> None:
        """A short training that stresses the newest examples. It is gentle, or it would overfit them."""
        self._fit(examples, _REFIT_PASSES, _REFIT_RATE, _REFIT_HALF_LIFE)

    def frozen(self) -> FrozenTowers:
        weights = self._network.arrays() | {"text_projection": self._projection}
        return FrozenTowers(self._trained, weights, self._index)

    def _fit(self, examples: Sequence[Example], passes: float, rate: float, half_life: float) -> None:
        self._admit(vocabulary_of(examples, self._index))
        maker = InputMaker(self._trained, self._projection)
        maker.learn(self._index, np.arange(self._index.size))
        emphasis = 0.5 ** (np.linspace(1, 0, len(examples)) / half_life)
        steps = int(np.clip(passes * len(examples) / BATCH, _LEAST_STEPS, _MOST_STEPS))
        self._network.learn(Batches(examples, self._index, maker, self._random).drawn(emphasis), steps, rate)

    def _admit(self, met: Vocabulary) -> None:
        """Names stay unknown until examples have them. A new id starts from what stood in for it."""
        before = self._trained.names
        self._trained = self._vocabulary.only(
            {kind: [*before[kind], *met.names.get(kind, ())] for kind in before}
        )
        for kind, name in (("items", "item_ids"), ("readers", "reader_ids")):
            if kind in before:
                new = [old != now for old, now in zip(before[kind], self._trained.names[kind], strict=True)]
                table = self._network.named[name].numpy()
                table[1:][new] += table[0]
                self._network.named[name].assign(table)


def _text_projection(index: ContentIndex, length: int) -> Vector:
    """Onto the principal axes of the catalogue's text vectors: fewer numbers are faster and overfit less."""
    if not length:
        return np.zeros((0, 0), np.float32)
    sample = index.vectors.exact[: index.size : 1 + index.size // _TEXT_SAMPLE].astype(np.float64)
    sample = sample[sample.any(axis=1)]
    squares, axes = np.linalg.eigh(sample.T @ sample / max(1, len(sample)))
    squares, axes = squares[-_TEXT_LENGTH:], axes[:, -_TEXT_LENGTH:]
    # Half whitened, or what all texts share would drown the rest.
    spreads = np.sqrt(np.maximum(squares, 1e-4))
    projection: Vector = (axes * _TEXT_NORM / np.sqrt(spreads * spreads.sum())).astype(np.float32)
    return projection


def _loss(weights: network.Tensors, batch: Batch) -> object:
    readers = network.reader_tower(TENSORFLOW, weights, batch.readers)
    items = network.item_tower(TENSORFLOW, weights, batch.items)
    extra = tf.gather(network.age_table(TENSORFLOW, weights), batch.ages) + batch.offsets
    logits = tf.matmul(readers, items, transpose_b=True) + tf.reshape(extra, (BATCH, -1))
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(batch.answers, logits)
    # Where all items are of one age, Adam would turn rounding errors into slopes.
    return tf.reduce_mean(losses) + _AGE_PENALTY * tf.reduce_sum(weights["age_slopes"] ** 2)
