"""The ranker: a small network that corrects a fixed sum of a candidate's named features."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from recsys_core.kernels.shapes import Array

RANKER_FILE = "ranker.npz"
_UNITS = 48


def shapes(features: int) -> dict[str, tuple[int, ...]]:
    return {
        "hidden_kernel": (features, _UNITS),
        "hidden_bias": (_UNITS,),
        "output_kernel": (_UNITS, 1),
        "direct_kernel": (features, 1),
    }


def network(ops: Any, weights: Mapping[str, Any], standardised: Any) -> Any:
    """`ops` is `keras.ops` in training and NumPy in serving."""
    hidden = ops.maximum(ops.matmul(standardised, weights["hidden_kernel"]) + weights["hidden_bias"], 0)
    return (
        ops.matmul(hidden, weights["output_kernel"]) + ops.matmul(standardised, weights["direct_kernel"])
    )[..., 0]


@dataclass(frozen=True)
class Ranker:
    names: list[str]  # of the features
    # Also each feature's `fixed` weight, and the `mean` and `scale` that standardise it.
    weights: dict[str, Array]

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / RANKER_FILE) as stored:
            weights = dict(stored)
        return cls(weights.pop("names").tolist(), weights)

    def save(self, folder: Path) -> None:
        np.savez(folder / RANKER_FILE, allow_pickle=False, names=np.array(self.names), **self.weights)

    def scores(self, features: Mapping[str, Array]) -> Array:
        matrix = np.array([features[name] for name in self.names], np.float32).T
        model_free = matrix @ self.weights["fixed"]
        matrix -= self.weights["mean"]
        matrix *= self.weights["scale"]
        scores: Array = model_free + network(np, self.weights, matrix)
        return scores
