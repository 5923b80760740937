"""The towers and the ranker, written once: `ops` is `keras.ops` in training and NumPy in serving.

An input of whole numbers names rows of an embedding table. It comes with `<name>_weights`, and the weighted
sum of those rows is what a dense layer would make of the multi-hot vector.
"""

from collections.abc import Mapping
from typing import Any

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
_TEXT_UNITS, _HIDDEN_UNITS, _RANKER_UNITS = 32, 128, 48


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
    return own + _two_layers(ops, weights, "item", ops.concatenate(parts, axis=1))


def reader_tower(ops: Any, weights: Tensors, inputs: Tensors) -> Any:
    latest, recent = (
        _bag(ops, weights["item_ids"], inputs["read"], inputs[f"{span}_weights"])
        for span in ("latest", "recent")
    )
    parts = [ops.take(weights["reader_ids"], inputs["reader"], axis=0), latest, recent]
    for kind in READER_BAGS:
        if kind in inputs:
            part = _bag(ops, weights[f"reader_{kind}"], inputs[kind], inputs[f"{kind}_weights"])
            parts.append(ops.maximum(part + weights["reader_signals_bias"], 0) if kind == "signals" else part)
    if "text" in inputs:
        parts.append(ops.maximum(_dense(ops, weights, "reader_text", inputs["text"]), 0))
    return latest + recent + _two_layers(ops, weights, "reader", ops.concatenate(parts, axis=1))


def ranker(ops: Any, weights: Tensors, features: Any) -> Any:
    """A score for each row of standardised features."""
    deep = _two_layers(ops, weights, "ranker", features)
    return (deep + _dense(ops, weights, "ranker_direct", features))[..., 0]


def tower_shapes(vocabulary: Vocabulary, dimensions: int) -> Shapes:
    """A branch with an empty vocabulary is left out."""
    sizes = {kind: len(names) + 1 for kind, names in vocabulary.names.items()}
    shapes: Shapes = {}
    for tower, kinds, width in (("item", TRAITS, dimensions), ("reader", READER_BAGS, 3 * dimensions)):
        shapes[f"{tower}_ids"] = (sizes.get(f"{tower}s", 1), dimensions)
        for kind in (kind for kind in kinds if kind in sizes):
            shapes[f"{tower}_{kind}"] = (sizes[kind], _UNITS[kind])
            width += _UNITS[kind]
            if (tower, kind) in (("item", "categories"), ("reader", "signals")):
                shapes[f"{tower}_{kind}_bias"] = (_UNITS[kind],)
        if vocabulary.text_length:
            shapes |= _dense_shapes(f"{tower}_text", vocabulary.text_length, _TEXT_UNITS)
            width += _TEXT_UNITS
        shapes |= _two_layer_shapes(tower, width, _HIDDEN_UNITS, dimensions)
    return shapes


def ranker_shapes(features: int) -> Shapes:
    deep = _two_layer_shapes("ranker", features, _RANKER_UNITS, 1)
    return deep | _dense_shapes("ranker_direct", features, 1)


def _bag(ops: Any, table: Any, numbers: Any, weights: Any) -> Any:
    return ops.matmul(weights[:, None, :], ops.take(table, numbers, axis=0))[:, 0]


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
