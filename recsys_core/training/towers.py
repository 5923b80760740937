"""Stage one: the towers learn to tell the item that a reader took up from the others in its batch."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from keras import ops

from recsys_core.models import network
from recsys_core.models.inputs import InputMaker, Past
from recsys_core.models.model import Model
from recsys_core.models.vocabulary import Vocabulary
from recsys_core.similarity.index import ContentIndex
from recsys_core.training.examples import Example
from recsys_core.training.fitting import Network

_BATCH, _RANDOM_ITEMS = 512, 256
_LEAST_STEPS, _MOST_STEPS = 120, 3_000
_RATE, _WEIGHT_DECAY = 0.006, 0.1
_CATEGORY_DROPOUT, _NEWCOMERS = 0.3, 0.1
# Ids are hidden at times, so that row 0 and the features learn to stand in for those that are new.
_READER_ID_DROPOUT, _ITEM_ID_DROPOUT = 0.5, 0.1


class Towers:
    def __init__(self, vocabulary: Vocabulary, index: ContentIndex, dimensions: int) -> None:
        self._vocabulary, self._index = vocabulary, index
        self._inputs = InputMaker(vocabulary, index)
        self._inputs.learn(np.arange(index.size))
        self._random = np.random.default_rng(0)
        self.network = Network(network.tower_shapes(vocabulary, dimensions), _loss, _WEIGHT_DECAY)

    def learn(self, examples: Sequence[Example], passes: float) -> None:
        steps = int(np.clip(passes * len(examples) / _BATCH, _LEAST_STEPS, _MOST_STEPS))
        self.network.learn(self._batches(examples), steps, _RATE)

    def frozen(self) -> Model:
        return Model(self._vocabulary, self.network.arrays(), self._index)

    def _perhaps_as_newcomer(self, past: Past) -> Past:
        """Few readers choose interests, so some examples pretend to have chosen those of an earlier read."""
        if not len(past.reads) or self._random.random() >= _NEWCOMERS:
            return past
        read = self._index.traits[int(self._random.choice(past.reads))]
        names = read.labels[:1] if self._random.random() < 0.5 else read.categories
        return Past(0, past.reads[:0], past.interests or names)

    def _batches(self, examples: Sequence[Example]) -> Iterator[Any]:
        """Each batch is of one context, whose weights and items it uses."""
        index, random = self._index, self._random
        rows = np.array([example.row for example in examples])
        weights = np.sqrt([example.weight for example in examples], dtype=np.float32)
        contexts = {name: np.flatnonzero(members[rows]) for name, members in index.members.items()}
        sizes = np.array([len(places) for places in contexts.values()])
        reads = np.bincount(rows, minlength=index.size)
        while True:
            context = list(contexts)[random.choice(len(sizes), p=sizes / sizes.sum())]
            places = random.choice(contexts[context], _BATCH)
            members = np.flatnonzero(index.facet(context))
            # Items drawn at random join the batch, or those that nobody reads would never be pushed down.
            offered = np.concatenate([rows[places], random.choice(members, _RANDOM_ITEMS)])
            expected = _BATCH * reads[offered] / len(contexts[context]) + _RANDOM_ITEMS / len(members)
            readers = self._inputs.readers(
                [self._perhaps_as_newcomer(examples[place].past) for place in places]
            )
            items = self._inputs.items(offered, context)
            readers["reader"] *= random.random(_BATCH) >= _READER_ID_DROPOUT
            items["item"] *= random.random(len(offered)) >= _ITEM_ID_DROPOUT
            if "categories" in readers:
                kept = (
                    random.random((_BATCH, len(self._vocabulary.names["categories"]) + 1))
                    >= _CATEGORY_DROPOUT
                )
                readers["categories_weights"] *= np.take_along_axis(kept, readers["categories"], 1) / (
                    1 - _CATEGORY_DROPOUT
                )
            yield readers, items, offered, np.log(expected, dtype=np.float32), weights[places]


def _loss(weights: network.Tensors, batch: Any) -> Any:
    readers, items, rows, log_expected, sample_weights = batch
    vectors = network.reader_tower(ops, weights, readers), network.item_tower(ops, weights, items)
    # Popular items turn up as wrong answers more often, and would be punished for it.
    logits = ops.matmul(vectors[0], ops.transpose(vectors[1])) - log_expected
    answers = ops.eye(_BATCH, _BATCH + _RANDOM_ITEMS)
    repeats = ops.cast(ops.equal(rows[:_BATCH, None], rows), "float32") - answers
    losses = -ops.sum(answers * ops.log_softmax(logits - 1e4 * repeats), axis=1)
    return ops.sum(losses * sample_weights) / ops.sum(sample_weights)
