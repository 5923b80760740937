"""The Keras side of a network: its weights, and gradient descent on them."""

from collections.abc import Callable, Iterable
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from recsys_core.models.network import Shapes, Tensors
from recsys_core.models.vocabulary import Inputs


class Network(keras.Model):  # type: ignore[misc]
    def __init__(self, shapes: Shapes, loss: Callable[[Tensors, Any], Any], weight_decay: float) -> None:
        super().__init__()
        self.named = {
            name: self.add_weight(shape, _initializer(name), name=name) for name, shape in shapes.items()
        }
        self.built = True
        self._descent = keras.optimizers.AdamW(weight_decay=weight_decay, global_clipnorm=5.0)
        self._descent.build(self.trainable_variables)

        def step(batch: Any) -> None:
            with tf.GradientTape() as tape:
                value = loss(self.named, batch)
            gradients = tape.gradient(value, self.trainable_variables, unconnected_gradients="zero")
            self._descent.apply(
                [tf.convert_to_tensor(gradient) for gradient in gradients], self.trainable_variables
            )

        self._step = tf.function(step, reduce_retracing=True)

    def learn(self, batches: Iterable[Any], steps: int, rate: float) -> None:
        for step, batch in zip(range(steps), batches, strict=False):
            self._descent.learning_rate = rate * min(1, 2 * (1 - step / steps))
            self._step(batch)

    def arrays(self) -> Inputs:
        return {name: np.array(variable) for name, variable in self.named.items()}


def _initializer(name: str) -> Any:
    if name.endswith("_bias") or name == "reader_ids":  # a reader with few examples stays like an unknown one
        return "zeros"
    spread = 0.05 if name == "item_ids" else 0.2
    return "glorot_uniform" if name.endswith("_kernel") else keras.initializers.RandomNormal(stddev=spread)
