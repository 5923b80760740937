"""Imported only by the process that commands and servers are forked from. It must start no thread."""

import gc
import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from importlib import import_module
from io import StringIO
from multiprocessing import get_context
from pkgutil import walk_packages

from tests.servers.kernels import load, signatures_in_use

# Rich would keep this process's width and colours for every fork.
for name in ("COLUMNS", "LINES"):
    os.environ.pop(name, None)
with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
    for module in walk_packages(import_module("streams").__path__, "streams."):
        import_module(module.name)

# The warm-up opens a store, and RocksDB's threads would be missing in a fork.
with ProcessPoolExecutor(1, get_context("fork")) as apart:
    signatures = apart.submit(signatures_in_use).result()
load(signatures)
gc.freeze()
