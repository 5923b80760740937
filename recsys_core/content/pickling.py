"""The catalogue's objects as buffers: a pickle, and beside it the memory of each array.

Only our data classes and plain containers are admitted, so a pickle can call nothing else. An object that
keeps traces of removed items has a method `forget_removed`, which is called before it is pickled.
"""

import io
import pickle
import sys
import threading
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from recsys_core.kernels.shapes import Array
from recsys_core.store.buffer_file import Buffer
from schemas.settings import Settings

_DATA_MODULES = tuple(
    f"recsys_core.{name}"
    for name in ("catalogue.", "kernels.shapes", "search.", "similarity.", "tags.", "text.")
)
_READS_FILES = "recsys_core.text.embedding"
_PLAIN = {
    "builtins": {"dict", "float", "frozenset", "int", "list", "set", "tuple"},
    "collections": {"Counter", "defaultdict", "deque"},
    "array": {"array", "_array_reconstructor"},
    __name__: {"_numbers", "_number", "_objects", "_lock", "_settings"},
}
_LOCK = type(threading.Lock())


def pickled(state: object) -> list[Buffer]:
    """The buffers are the arrays' own memory, so they hold only until the state next changes."""
    stream, buffers = io.BytesIO(), list[pickle.PickleBuffer]()
    _Pickler(stream, protocol=5, buffer_callback=buffers.append).dump(state)
    arrays = [np.frombuffer(buffer.raw(), np.uint8) for buffer in buffers]
    bounds = sorted(byte_bounds(array) for array in arrays if array.size and array.flags.writeable)
    if any(start < end for (_, end), (start, _) in pairwise(bounds)):
        raise pickle.PicklingError("two arrays share memory, and would come back apart")
    return [np.frombuffer(stream.getbuffer(), np.uint8), *arrays]


def unpickled(buffers: Sequence[Buffer], settings: Settings) -> Any:
    return _Unpickler(buffers, settings).load()


def _admitted(module: str, name: str) -> Any:
    found = getattr(sys.modules.get(module), name, None)
    is_ours = isinstance(found, type) and found.__module__ == module and module.startswith(_DATA_MODULES)
    if name in _PLAIN.get(module, ()) or (is_ours and module != _READS_FILES):
        return found
    raise pickle.PickleError(f"{module}.{name} is not one of the catalogue's data classes")


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if hasattr(type(value), "forget_removed"):
            value.forget_removed()
        elif callable(value):
            _admitted(getattr(value, "__module__", ""), getattr(value, "__qualname__", repr(value)))
        elif isinstance(value, np.ndarray):
            return _reduced(value)
        elif isinstance(value, np.generic):
            return _number, (np.array(value),)
        elif type(value) in (Settings, _LOCK):
            return _lock if type(value) is _LOCK else _settings, ()
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    def __init__(self, buffers: Sequence[Buffer], settings: Settings) -> None:
        super().__init__(io.BytesIO(buffers[0].data), buffers=buffers[1:])
        self._give_settings = lambda: settings  # without `self`, or a cycle would keep every array alive

    def find_class(self, module: str, name: str) -> Any:
        found = _admitted(module, name)
        return self._give_settings if found is _settings else found


def _reduced(array: Array) -> tuple[object, ...]:
    """NumPy's own way back could make an array of pointers from any bytes."""
    if array.dtype == object and array.ndim == 1:
        return _objects, (array.tolist(),)
    if array.dtype.hasobject or not array.flags.c_contiguous:
        raise pickle.PicklingError(
            f"an array of {array.dtype} and shape {array.shape} is not one block of numbers"
        )
    memory = pickle.PickleBuffer(array.reshape(-1).view(np.uint8).data)
    return _numbers, (memory, dtype_to_descr(array.dtype), array.shape)


def _numbers(memory: Any, kind: Any, shape: tuple[int, ...]) -> Array:
    return np.frombuffer(memory, descr_to_dtype(kind)).reshape(shape)


def _number(array: Array) -> Any:
    return array[()]


def _objects(values: list[object]) -> Array:
    return np.fromiter(values, object, len(values))


def _lock() -> object:
    return threading.Lock()


def _settings() -> None:
    """Stands for the settings in force."""
