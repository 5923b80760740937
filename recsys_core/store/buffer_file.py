"""A file of buffers under a key and a checksum. Writing and reading it copy none of them in memory."""

import os
from collections.abc import Sequence
from io import BufferedReader
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128

from schemas.limits import MIB

Buffer = NDArray[np.uint8]


def write_buffers(path: Path, key: bytes, buffers: Sequence[Buffer]) -> None:
    """It is not synced, since the checksum shows what a loss of power has left out."""
    filled = [_without_spare_room(buffer) for buffer in buffers]
    sizes = [len(buffers), *map(len, buffers), *map(len, filled)]
    checksum = xxh3_128()
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(key)
        for buffer in (np.array(sizes, np.int64).view(np.uint8), *filled):
            checksum.update(buffer.data)
            file.write(buffer.data)
        file.write(checksum.digest())


def read_buffers(path: Path, key: bytes) -> list[Buffer] | None:
    """None unless the file is whole, and was written under this key."""
    try:
        with path.open("rb") as file:
            return _read(file) if file.read(len(key)) == key else None
    except (OSError, ValueError, MemoryError):  # a damaged size may be any number
        return None


def _read(file: BufferedReader) -> list[Buffer] | None:
    checksum = xxh3_128()

    def take(size: int, filled: int) -> Buffer:
        buffer = np.zeros(size, np.uint8)  # the spare room takes no memory until it is used
        if file.readinto(part := buffer[:filled].data) != filled:
            raise ValueError("the file is cut short")
        checksum.update(part)
        return buffer

    (count,) = take(8, 8).view(np.int64).tolist()
    sizes = take(16 * count, 16 * count).view(np.int64).tolist()
    buffers = list(map(take, sizes[:count], sizes[count:]))
    return buffers if file.read(checksum.digest_size) == checksum.digest() else None


def _without_spare_room(buffer: Buffer) -> Buffer:
    end = len(buffer)
    while end > MIB and not buffer[end - MIB : end].max():
        end -= MIB
    return buffer[:end]
