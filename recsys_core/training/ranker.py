"""Stage two: with the towers frozen, the ranker learns to order the candidates that readers really had."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from keras import ops
from numpy.typing import NDArray

from recsys_core.feeds.candidates import as_matrix
from recsys_core.models import network
from recsys_core.models.model import Model
from recsys_core.models.vocabulary import Inputs
from recsys_core.readers.observations import is_positive
from recsys_core.training.fitting import Network
from recsys_core.training.replay import Question

_LIST, _BATCH = 160, 64
_PASSES, _LEAST_STEPS = 30, 300
_RATE, _WEIGHT_DECAY = 0.005, 3.0


class TrainingList(NamedTuple):
    """Every candidate that the reader met, and a sample of the others."""

    features: NDArray[np.float32]
    targets: NDArray[np.float32]  # add up to 1
    offsets: NDArray[np.float32]  # log of how many candidates each stands for


def training_lists_of(questions: Iterable[Question], towers: Model) -> list[TrainingList]:
    random, lists = np.random.default_rng(0), []
    for question in questions:
        candidates = question.candidates(towers)
        rows, outcomes = candidates.rows, question.outcomes
        found = np.isin(question.rows, rows)
        places, outcomes = rows.searchsorted(question.rows[found]), outcomes[found]
        gains, refusals = np.zeros((2, len(rows)))
        np.maximum.at(
            gains, places, is_positive(outcomes) * outcomes["outcome"] * np.sqrt(outcomes["weight"])
        )
        np.add.at(refusals, places, ~is_positive(outcomes) * outcomes["weight"])
        met = (gains > 0) | (refusals > 0)
        kept = np.argsort(random.random(len(rows)) - met)[:_LIST]
        if not gains[kept].any():
            continue
        # What the reader turned down is a weightier wrong answer than what they may never have seen.
        stands_for = np.where(met, 1 + refusals * (gains == 0), (~met).sum() / max(1, (~met[kept]).sum()))
        features = as_matrix(candidates.features())
        one = TrainingList(
            np.zeros((_LIST, features.shape[1]), "f4"), np.zeros(_LIST, "f4"), np.full(_LIST, -1e4, "f4")
        )
        for padded, values in zip(
            one, (features, gains / gains[kept].sum(), np.log(stands_for)), strict=True
        ):
            padded[: len(kept)] = values[kept]
        lists.append(one)
    return lists


def train_ranker(lists: list[TrainingList]) -> Inputs:
    features, targets, offsets = (np.stack(column) for column in zip(*lists, strict=True))
    real = features[offsets > -1e4]
    mean, spread = real.mean(axis=0, dtype=np.float64), real.std(axis=0, dtype=np.float64)
    # A feature that never varied has taught nothing, and must not count when it does.
    spread = np.where(spread > 1e-6, np.maximum(spread, 0.02), np.inf)
    features = ((features - mean) / spread).astype(np.float32)

    def batches() -> Iterator[Any]:
        random = np.random.default_rng(0)
        while True:
            places = random.integers(len(lists), size=_BATCH)
            yield features[places], targets[places], offsets[places]

    ranker = Network(network.ranker_shapes(features.shape[2]), _loss, _WEIGHT_DECAY)
    ranker.learn(batches(), max(_LEAST_STEPS, int(_PASSES * len(lists) / _BATCH)), _RATE)
    return ranker.arrays() | {"ranker_mean": mean, "ranker_spread": spread}


def _loss(weights: network.Tensors, batch: Any) -> Any:
    features, targets, offsets = batch
    return -ops.mean(
        ops.sum(targets * ops.log_softmax(network.ranker(ops, weights, features) + offsets), axis=1)
    )
