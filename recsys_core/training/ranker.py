"""Stage two: with the towers frozen, the ranker learns to order the candidates that readers really had."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from keras import ops

from recsys_core.feeds.features import features_of
from recsys_core.feeds.ranking import FIXED_WEIGHTS
from recsys_core.feeds.retrieval import retrieve
from recsys_core.kernels.shapes import Array
from recsys_core.models import ranker
from recsys_core.models.model import Model
from recsys_core.readers.observations import is_positive
from recsys_core.similarity.arrays import Rows
from recsys_core.training.fitting import Network
from recsys_core.training.questions import Answer, Questions

_LIST, _BATCH = 96, 64
_PASSES, _LEAST_STEPS = 12, 150
_RATE, _DECAY_BY_LISTS, _MOST_DECAY = 0.006, 3_500, 70
_PADDING = -1e4


class TrainingList(NamedTuple):
    """Every candidate that the reader met, and a sample of the others."""

    features: Array
    targets: Array  # add up to how much the list counts
    offsets: Array  # log of how many candidates each stands for


def training_lists_of(asked: Iterable[Questions], towers: Model) -> tuple[list[str], list[TrainingList]]:
    """With the names of their features."""
    random, names, lists = np.random.default_rng(0), [], []
    for questions in asked:
        candidates = retrieve(replace(questions.view, model=towers), questions.pool, questions.batch)
        spans = [slice(*span) for span in pairwise(candidates.bounds.tolist())]
        outcomes = [
            _outcomes(candidates.rows[span], answer)
            for span, answer in zip(spans, questions.answers, strict=True)
        ]
        if any(gains.any() for gains, _ in outcomes):
            features = features_of(candidates)
            names, matrix = list(features), np.array(list(features.values()), np.float32).T
            lists += [
                _sampled(matrix[span], *own, random)
                for span, own in zip(spans, outcomes, strict=True)
                if own[0].any()
            ]
    return names, lists


def _outcomes(rows: Rows, answer: Answer) -> tuple[Array, Array]:
    """For each candidate, how much the reader liked it, and the weight of their refusals."""
    observations, is_same = answer.observations, rows[:, None] == answer.rows
    liked = is_positive(observations)
    # A weight above 1 marks a sure signal, such as a rating, and says nothing of how good it was.
    gains = liked * observations["outcome"] ** 2 * np.minimum(observations["weight"], 1) ** 0.1
    return (is_same * gains).max(axis=1, initial=0), is_same @ (~liked * observations["weight"])


def _sampled(features: Array, gains: Array, refusals: Array, random: np.random.Generator) -> TrainingList:
    met = (gains > 0) | (refusals > 0)
    kept = np.argsort(random.random(len(met)) - met - (gains > 0))[:_LIST]
    # What the reader turned down is a weightier wrong answer than what they may never have seen.
    stands_for = np.where(met, 1 + refusals * (gains == 0), max(1, (~met).sum()) / max(1, (~met[kept]).sum()))
    one = TrainingList(
        np.zeros((_LIST, features.shape[1]), "f4"), np.zeros(_LIST, "f4"), np.full(_LIST, _PADDING, "f4")
    )
    for padded, values in zip(
        one, (features, gains * gains.max() / gains[kept].sum(), np.log(stands_for)), strict=True
    ):
        padded[: len(kept)] = values[kept]
    return one


def train_ranker(names: list[str], lists: list[TrainingList]) -> ranker.Ranker:
    features, targets, offsets = (np.stack(column) for column in zip(*lists, strict=True))
    real = features[offsets > _PADDING]
    mean, spread = real.mean(axis=0, dtype=np.float64), real.std(axis=0, dtype=np.float64)
    # A feature that never varied has taught nothing, and must not count when it does.
    scaling = {"mean": mean.astype("f4"), "scale": ((spread > 1e-6) / np.maximum(spread, 0.02)).astype("f4")}
    # It learns what to add to the model-free score, and with few lists the weight decay keeps that small.
    fixed = np.array([FIXED_WEIGHTS.get(name, 0) for name in names], np.float32)
    offsets += features @ fixed
    features -= scaling["mean"]
    features *= scaling["scale"]
    targets /= targets.sum(axis=1).mean()

    def batches() -> Iterator[Any]:
        random = np.random.default_rng(0)
        while True:
            places = random.integers(len(lists), size=_BATCH)
            yield features[places], targets[places], offsets[places]

    network = Network(ranker.shapes(len(names)), _loss, min(_MOST_DECAY, _DECAY_BY_LISTS / len(lists)))
    network.learn(batches(), max(_LEAST_STEPS, _PASSES * len(lists) // _BATCH), _RATE)
    return ranker.Ranker(names, network.arrays() | scaling | {"fixed": fixed})


def _loss(weights: Any, batch: Any) -> Any:
    features, targets, offsets = batch
    return -ops.mean(
        ops.sum(targets * ops.log_softmax(ranker.network(ops, weights, features) + offsets), axis=1)
    )
