"""The towers, written once: `ops` is `NUMPY` in serving, and TensorFlow's equal in training and export.

An input of whole numbers names rows of an embedding table. It comes with `<name>_weights`, and the weighted
sum of those rows is what a dense layer would make of the multi-hot vector.
"""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from recsys_core.models.vocabulary import TRAITS, Vocabulary

Tensors = Mapping[str, Any]
Shapes = dict[str, tuple[int, ...]]

READER_BAGS = ("signals", "type", "collections", "categories", "labels")
_UNITS = {
    "mime": 8,
    "language": 8,
    "type": 8,
    "categories": 16,
    "labels": 32,
    "collections": 16,
    "signals": 16,
}
_TEXT_UNITS, _HIDDEN_UNITS = 32, 128
# Age has a slope for each doubling from two minutes to 68 years, and is looked up in finer steps.
_AGE_UNIT, _AGE_DOUBLINGS, _AGE_STEPS = 128, 24, 16
AGE_PLACES = _AGE_DOUBLINGS * _AGE_STEPS + 1
# It must learn faster than the ids, or those of the newest items take the credit for being new.
_AGE_GAIN = 32
_AGE_RAMPS = _AGE_GAIN * np.clip(
    np.arange(AGE_PLACES)[:, None] / _AGE_STEPS - np.arange(_AGE_DOUBLINGS), 0, 1
).astype(np.float32)


def operations(library: Any, **own: Any) -> Any:
    """`own` must have `bags(table, numbers, weights)`, which gives weighted sums of rows of the table.

    Numbers are [batch, width], weights are [batch, sums, width], and the result is [batch, sums, units].
    """
    names = "concatenate log2 matmul maximum minimum reshape sum take where"
    return SimpleNamespace(**{name: getattr(library, name) for name in names.split()} | own)


NUMPY = operations(np, bags=lambda table, numbers, weights: weights @ table.take(numbers, axis=0))


def item_tower(ops: Any, weights: Tensors, inputs: Tensors) -> Any:
    own = ops.take(weights["item_ids"], inputs["item"], axis=0)
    parts = [own]
    for trait in TRAITS:
        if trait in inputs:
            part = _bag(ops, weights[f"item_{trait}"], inputs[trait], inputs[f"{trait}_weights"])
            if trait == "categories":
                part = ops.maximum(part + weights["item_categories_bias"], 0)
            parts.append(part * inputs[f"{trait}_share"])
    if "text" in inputs:
        parts.append(ops.maximum(_dense(ops, weights, "item_text", inputs["text"]), 0) * inputs["text_share"])
        own = own + _shared_text(ops, weights, inputs["text"] * inputs["text_share"])
    return own + _two_layers(ops, weights, "item", ops.concatenate(parts, axis=1))


def reader_tower(ops: Any, weights: Tensors, inputs: Tensors) -> Any:
    """`read_weights` and `text` have two rows for each reader: their latest taste, and their recent one."""
    tastes = ops.bags(weights["item_ids"], inputs["read"], inputs["read_weights"])
    latest, recent = tastes[:, 0], tastes[:, 1]
    own, parts = latest + recent, [ops.take(weights["reader_ids"], inputs["reader"], axis=0), latest, recent]
    for kind in READER_BAGS:
        if kind in inputs:
            part = _bag(ops, weights[f"reader_{kind}"], inputs[kind], inputs[f"{kind}_weights"])
            parts.append(ops.maximum(part + weights["reader_signals_bias"], 0) if kind == "signals" else part)
    if "text" in inputs:
        parts.append(ops.maximum(_dense(ops, weights, "reader_text", inputs["text"][:, 1]), 0))
        own = own + _shared_text(ops, weights, ops.sum(inputs["text"], axis=1))
    return own + _two_layers(ops, weights, "reader", ops.concatenate(parts, axis=1))


def age_places(ops: Any, ages: Any) -> Any:
    """Ages in seconds as places in `age_table`, to be rounded down. An item dated ahead counts as new."""
    doublings = ops.log2(1 + ops.maximum(ages, 0) / _AGE_UNIT)
    return ops.minimum(doublings, _AGE_DOUBLINGS) * _AGE_STEPS


def age_table(ops: Any, weights: Tensors) -> Any:
    """A piecewise-linear score. Its weights are slopes, so it is level where training met no ages."""
    return ops.matmul(_AGE_RAMPS, weights["age_slopes"][:, None])[:, 0]


def tower_shapes(vocabulary: Vocabulary, dimensions: int, text_length: int) -> Shapes:
    """A branch with an empty vocabulary is left out."""
    sizes = {kind: len(names) + 1 for kind, names in vocabulary.names.items()}
    shapes: Shapes = {"age_slopes": (_AGE_DOUBLINGS,)}
    if text_length:
        shapes["shared_text_kernel"] = (text_length, dimensions)
    for tower, kinds, width in (("item", TRAITS, dimensions), ("reader", READER_BAGS, 3 * dimensions)):
        shapes[f"{tower}_ids"] = (sizes.get(f"{tower}s", 1), dimensions)
        for kind in (kind for kind in kinds if kind in sizes):
            shapes[f"{tower}_{kind}"] = (sizes[kind], _UNITS[kind])
            width += _UNITS[kind]
            if (tower, kind) in (("item", "categories"), ("reader", "signals")):
                shapes[f"{tower}_{kind}_bias"] = (_UNITS[kind],)
        if text_length:
            shapes |= _dense_shapes(f"{tower}_text", text_length, _TEXT_UNITS)
            width += _TEXT_UNITS
        shapes |= _two_layer_shapes(tower, width, _HIDDEN_UNITS, dimensions)
    return shapes


def _shared_text(ops: Any, weights: Tensors, text: Any) -> Any:
    """Both towers add it, so an unseen item scores for readers of like texts. Older towers lack it."""
    return ops.matmul(text, weights["shared_text_kernel"]) if "shared_text_kernel" in weights else 0


def _bag(ops: Any, table: Any, numbers: Any, weights: Any) -> Any:
    return ops.sum(ops.bags(table, numbers, weights[:, None]), axis=1)


def _dense(ops: Any, weights: Tensors, name: str, values: Any) -> Any:
    return ops.matmul(values, weights[f"{name}_kernel"]) + weights[f"{name}_bias"]


def _two_layers(ops: Any, weights: Tensors, name: str, values: Any) -> Any:
    return _dense(
        ops, weights, f"{name}_output", ops.maximum(_dense(ops, weights, f"{name}_hidden", values), 0)
    )


def _dense_shapes(name: str, inputs: int, outputs: int) -> Shapes:
    return {f"{name}_kernel": (inputs, outputs), f"{name}_bias": (outputs,)}


def _two_layer_shapes(name: str, inputs: int, hidden: int, outputs: int) -> Shapes:
    return _dense_shapes(f"{name}_hidden", inputs, hidden) | _dense_shapes(f"{name}_output", hidden, outputs)
