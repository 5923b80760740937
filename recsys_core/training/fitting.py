"""The Keras side of a network: its weights, and gradient descent on them."""

from collections.abc import Callable, Iterable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from recsys_core.models.network import Shapes, Tensors, operations
from recsys_core.models.vocabulary import Inputs

_LARGEST_NORM = 5.0
_ADAGRAD_RATE, _ADAGRAD_START = 20, 1e-7  # the rate is relative to AdamW's


def _bags(table: Any, numbers: Any, weights: Any) -> Any:
    """As a sparse product, whose gradient has one row for each distinct number."""
    shape, places = tf.shape(weights, tf.int64), tf.where(weights != 0)
    rows, lines, slots = tf.unstack(places, axis=1)
    distinct, columns = tf.unique(tf.gather(tf.reshape(numbers, [-1]), rows * shape[2] + slots), tf.int64)
    matrix = tf.SparseTensor(
        tf.stack([rows * shape[1] + lines, columns], axis=1),
        tf.gather_nd(weights, places),
        [shape[0] * shape[1], tf.size(distinct, tf.int64)],
    )
    sums = tf.sparse.sparse_dense_matmul(matrix, tf.gather(table, distinct))
    return tf.reshape(sums, (-1, weights.shape[1], table.shape[1]))


# The `take` of Keras copies the whole table to learn its length.
TENSORFLOW = operations(keras.ops, bags=_bags, take=tf.gather)


class Network(keras.Model):  # type: ignore[misc]
    """Embedding tables learn by Adagrad, which touches only a batch's rows, and the rest by AdamW.

    A matrix is such a table unless its name ends in `_kernel`.
    """

    def __init__(self, shapes: Shapes, loss: Callable[[Tensors, Any], Any], weight_decay: float) -> None:
        super().__init__()
        self.named = {
            name: self.add_weight(shape, _initializer(name), name=name) for name, shape in shapes.items()
        }
        self.built = True
        tensors = {name: weight.value for name, weight in self.named.items()}
        squares = {
            name: tf.Variable(tf.fill(shape, _ADAGRAD_START))
            for name, shape in shapes.items()
            if len(shape) == 2 and not name.endswith("_kernel")
        }
        dense = [weight for name, weight in self.named.items() if name not in squares]
        self._descent = keras.optimizers.AdamW(weight_decay=weight_decay, global_clipnorm=_LARGEST_NORM)
        self._descent.build(dense)

        def step(batch: Any) -> None:
            with tf.GradientTape() as tape:
                value = loss(tensors, batch)
            gradients = tape.gradient(value, tensors, unconnected_gradients="zero")
            self._descent.apply([tf.convert_to_tensor(gradients[weight.name]) for weight in dense], dense)
            for name, sums in squares.items():
                _adagrad(tensors[name], sums, gradients[name], _ADAGRAD_RATE * self._descent.learning_rate)

        self._function = tf.function(step, autograph=False)
        self._step: Any = None  # traced once, on the first batch

    def learn(self, batches: Iterable[Any], steps: int, rate: float) -> None:
        """Batches may differ in the lengths of their arrays' first axes, and in nothing else."""
        for step, batch in zip(range(steps), batches, strict=False):
            tensors = tf.nest.map_structure(tf.convert_to_tensor, batch)
            self._step = self._step or self._function.get_concrete_function(
                tf.nest.map_structure(_of_any_length, tensors)
            )
            self._descent.learning_rate = rate * min(1, 2 * (1 - step / steps))
            self._step(tensors)

    def arrays(self) -> Inputs:
        return {name: np.array(variable) for name, variable in self.named.items()}


def _of_any_length(tensor: Any) -> Any:
    return tf.TensorSpec([None, *tensor.shape[1:]][: tensor.shape.rank], tensor.dtype)


def _adagrad(table: Any, squares: Any, gradient: Any, rate: Any) -> None:
    """Keras's own would make the gradient dense, and go through the whole table at each step."""
    rows, places = tf.unique(gradient.indices)
    sums = tf.math.unsorted_segment_sum(gradient.values, places, tf.size(rows))
    tf.raw_ops.ResourceSparseApplyAdagrad(
        var=table.handle, accum=squares.handle, lr=rate, grad=sums, indices=rows
    )


def _initializer(name: str) -> Any:
    # A reader with few examples stays like an unknown one.
    if name.endswith(("_bias", "_slopes")) or name == "reader_ids":
        return "zeros"
    spread = 0.05 if name == "item_ids" else 0.2
    return "glorot_uniform" if name.endswith("_kernel") else keras.initializers.RandomNormal(stddev=spread)
