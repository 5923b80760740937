"""The towers as a SavedModel that takes ids, for use outside seealso."""

from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from recsys_core.models import network
from recsys_core.models.inputs import RECENT_READS, Past, reader_inputs
from recsys_core.models.towers import FrozenTowers
from recsys_core.similarity.index import ContentIndex
from recsys_core.training.fitting import TENSORFLOW
from schemas.settings import DEFAULT_CONTEXT

_READERS_AT_ONCE = 1_000
_NOBODY = Past(0, np.zeros(0, np.intp))


def export_towers(
    towers: FrozenTowers, index: ContentIndex, folder: Path, pasts: Sequence[Past], visible: Container[str]
) -> None:
    """Write it to `folder`, with a vector for each past, and the items of the index that are `visible`."""
    model = _TowersModel(towers, index, pasts, visible)
    key, context = (tf.TensorSpec((), tf.string, name) for name in ("model_key", "context"))
    keys, reads, ids = (tf.TensorSpec([None], tf.string, name) for name in ("model_keys", "reads", "ids"))
    count, now = tf.TensorSpec((), tf.int32, "count"), tf.TensorSpec((), tf.float64, "now")
    signatures = {
        name: tf.function(getattr(model, name), input_signature=specs, autograph=False)
        for name, specs in {
            "recommend": [key, reads, context, count, now],
            "reader_vectors": [keys],
            "item_vectors": [ids, context],
        }.items()
    }
    for name, function in signatures.items():  # as methods, they take plain values and have defaults
        setattr(model, name, function)
    tf.saved_model.save(model, str(folder), signatures | {"serving_default": signatures["recommend"]})


class _TowersModel(tf.Module):  # type: ignore[misc]
    def __init__(
        self, towers: FrozenTowers, index: ContentIndex, pasts: Sequence[Past], visible: Container[str]
    ) -> None:
        super().__init__()
        ids, contexts = sorted(id for id in index.rows if id in visible), list(index.members)
        rows = np.array([index.rows[id] for id in ids], np.intp)
        self.ids, self.item_places = _held(tf.constant(ids, tf.string)), _places(ids)
        self.context_places, self.dates = _places(contexts), _held(index.dates[rows])
        self.members = _held(np.array([index.members[context][rows] for context in contexts]))
        self.items = _held(np.array([towers.item_vectors(index, context)[rows] for context in contexts]))
        self.age_table = _held(towers.age_table)

        # In the order of the random keys, which says nothing of the readers. An unknown reader comes first.
        pasts = [_NOBODY, *sorted((past for past in pasts if past.key), key=lambda past: past.key)]
        parts = [pasts[start : start + _READERS_AT_ONCE] for start in range(0, len(pasts), _READERS_AT_ONCE)]
        keys = [str(past.key) for past in pasts]
        self.reader_places = _places(keys)
        self.readers = _held(np.vstack([towers.reader_vectors(index, part) for part in parts]))

        # What the reader tower needs to work from a list of reads. Padding looks up a row, so there is one.
        self.reader_numbers = _held(towers.vocabulary.numbered("readers", [(key,) for key in keys])[:, 0])
        self.nobody = {name: _held(values) for name, values in towers.inputs.numbered([_NOBODY]).items()}
        self.table = {
            name: _held(column[rows] if ids else np.zeros_like(column[:1]))
            for name, column in towers.inputs.table.items()
        }
        self.weights = {
            name: _held(values)
            for name, values in towers.weights.items()
            if name.startswith(("reader_", "shared_", "item_ids"))
        }

    def recommend(
        self,
        model_key: Any = "",
        reads: Any = (),
        context: Any = DEFAULT_CONTEXT,
        count: Any = 10,
        now: Any = 0.0,
    ) -> dict[str, Any]:
        place, reader = self._context(context), tf.maximum(self.reader_places.lookup(model_key), 0)
        rows = self.item_places.lookup(reads)
        rows, _ = tf.unique(tf.boolean_mask(rows, rows >= 0))
        vector = tf.where(tf.size(rows) > 0, self._after(reader, rows), tf.gather(self.readers, reader))
        ages = tf.where(now > 0, now, tf.timestamp()) - self.dates
        age_scores = tf.gather(self.age_table, tf.cast(network.age_places(TENSORFLOW, ages), tf.int32))
        scores = tf.linalg.matvec(self.items[place], vector) + age_scores
        unread = tf.tensor_scatter_nd_update(self.members[place], rows[:, None], tf.zeros_like(rows, tf.bool))
        eligible = tf.where(unread)[:, 0]
        best = tf.math.top_k(tf.gather(scores, eligible), tf.clip_by_value(count, 0, tf.size(eligible)))
        return {
            "ids": tf.gather(self.ids, tf.gather(eligible, best.indices)),
            "scores": best.values,
            "personal": (reader > 0) | (tf.size(rows) > 0),
        }

    def reader_vectors(self, model_keys: Any) -> dict[str, Any]:
        places = tf.maximum(self.reader_places.lookup(model_keys), 0)
        return {"vectors": tf.gather(self.readers, places), "known": places > 0}

    def item_vectors(self, ids: Any, context: Any = DEFAULT_CONTEXT) -> dict[str, Any]:
        rows = _known(self.item_places, ids, "item")
        return {"vectors": tf.gather(self.items[self._context(context)], rows)}

    def _context(self, name: Any) -> Any:
        return _known(self.context_places, name[None], "context")[0]

    def _after(self, reader: Any, rows: Any) -> Any:
        """The reader's vector if these were their reads."""
        reads = tf.concat([rows, tf.fill([RECENT_READS], -1)], 0)[:RECENT_READS]
        own = {
            "reader": tf.gather(self.reader_numbers, [reader]),
            "reads": tf.reshape(reads, (1, RECENT_READS)),
        }
        inputs = reader_inputs(TENSORFLOW, self.table, {**self.nobody, **own})
        return network.reader_tower(TENSORFLOW, self.weights, inputs)[0]


def _held(values: Any) -> Any:
    """In a variable, since a graph's constants may not exceed 2 GB."""
    return tf.Variable(values, trainable=False)


def _places(names: list[str]) -> Any:
    """Gives -1 for other names. It has one such entry, since a table cannot be empty."""
    entries = {"": -1} | {name: place for place, name in enumerate(names)}
    return tf.lookup.StaticHashTable(
        tf.lookup.KeyValueTensorInitializer(list(entries), list(entries.values()), tf.string, tf.int32), -1
    )


def _known(table: Any, names: Any, kind: str) -> Any:
    places = table.lookup(names)
    check = tf.debugging.Assert(
        tf.reduce_all(places >= 0), [f"unknown {kind}", tf.boolean_mask(names, places < 0)]
    )
    with tf.control_dependencies([check]):
        return tf.identity(places)
