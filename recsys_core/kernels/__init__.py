"""The loops over all rows, compiled by numba.

Importing numba takes a second, so each module is loaded when first used: `kernels.scores.best(...)`.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recsys_core.kernels import (
        candidates,
        dots,
        keywords,
        lists,
        postings,
        readers,
        retrieval,
        scores,
        search,
        selection,
        tags,
    )

__all__ = [
    "candidates",
    "dots",
    "keywords",
    "lists",
    "postings",
    "readers",
    "retrieval",
    "scores",
    "search",
    "selection",
    "tags",
]


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(name)
    return import_module(f"{__name__}.{name}")
