"""Tiny embedding models, whose vector for a token is a line of a table. The graph is written as protobuf."""

import json

import numpy as np

WORDS = ["[UNK]", "a", "b", "c"]
TABLE = np.array([[0, 0, 1], [4, 0, 0], [0, 2, 0], [1, 1, 1]], np.float32)
_FLOAT, _INT64 = 1, 7


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number // 128)


def _message(*fields):
    """Of (number, value) pairs."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += _varint(number << 3) + _varint(value)
        else:
            content = value.encode() if isinstance(value, str) else value
            encoded += _varint(number << 3 | 2) + _varint(len(content)) + content
    return encoded


def _port(name, kind, *axes):
    shape = _message(*((1, _message((2, axis))) for axis in axes))
    return _message((1, name), (2, _message((1, _message((1, kind), (2, shape))))))


def _graph(tensors, pooled):
    numbers = [(13, _message((1, "location"), (2, tensors))), (14, 1)] if tensors else [(9, TABLE.tobytes())]
    parts = [
        (1, _message((1, "table"), (1, "input_ids"), (2, "tokens"), (4, "Gather"))),
        (5, _message(*((1, size) for size in TABLE.shape), (2, _FLOAT), (8, "table"), *numbers)),
        (11, _port("input_ids", _INT64, "batch", "token")),
        (12, _port("tokens", _FLOAT, "batch", "token", "number")),
    ]
    if pooled:  # by the greatest of each number
        axes, drop = _message((1, "axes"), (8, 1), (20, 7)), _message((1, "keepdims"), (3, 0), (20, 2))
        parts += [
            (1, _message((1, "tokens"), (2, pooled), (4, "ReduceMax"), (5, axes), (5, drop))),
            (12, _port(pooled, _FLOAT, "batch", "number")),
        ]
    return _message((1, 8), (7, _message((2, "tiny"), *parts)), (8, _message((2, 13))))


def tiny_model(folder, settings=None, tensors=None, pooled=None):
    """`settings` are JSON files by name, `tensors` a file for the table, and `pooled` a second output."""
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {
            "type": "WordLevel",
            "vocab": {word: n for n, word in enumerate(WORDS)},
            "unk_token": "[UNK]",
        },
    }
    given = {"tokenizer.json": tokenizer, **(settings or {})}
    files = {name: json.dumps(content).encode() for name, content in given.items()}
    files["onnx/model.onnx"] = _graph(tensors, pooled)
    if tensors:
        files[f"onnx/{tensors}"] = TABLE.tobytes()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return str(folder)
