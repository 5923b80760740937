"""The towers as SavedModels, for use outside seealso."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from recsys_core.models import network
from recsys_core.models.inputs import InputMaker, Past
from recsys_core.models.vocabulary import Inputs
from recsys_core.similarity.index import ContentIndex
from recsys_core.training.fitting import Network
from recsys_core.training.pipeline import Trained
from schemas.settings import DEFAULT_CONTEXT


def export_towers(trained: Trained, index: ContentIndex, folder: Path) -> None:
    maker, row = InputMaker(trained.model.vocabulary, index), np.zeros(1, np.intp)
    maker.learn(row)
    keras_model = trained.towers.network
    _export(keras_model, network.item_tower, maker.items(row, DEFAULT_CONTEXT), folder / "item_tower")
    _export(keras_model, network.reader_tower, maker.readers([Past(0, row)]), folder / "reader_tower")


def _export(model: Network, tower: Callable[..., Any], sample: Inputs, folder: Path) -> None:
    specs = {
        name: tf.TensorSpec((None, *array.shape[1:]), array.dtype, name) for name, array in sample.items()
    }
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", lambda inputs: {"vector": tower(keras.ops, model.named, inputs)}, [specs])
    archive.write_out(str(folder), verbose=False)
