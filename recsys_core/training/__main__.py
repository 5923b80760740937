"""Starts the trainer's process, so that it gives way to its parent and never outlives it."""

import os
import sys
import threading
from pathlib import Path


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # the parent writes nothing, and its end of the pipe closes when it dies
    os._exit(1)


if hasattr(os, "nice"):
    os.nice(10)
threading.Thread(target=_end_with_parent, daemon=True).start()

from recsys_core.training.job import main  # noqa: E402 - TensorFlow's threads must inherit the priority

main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
