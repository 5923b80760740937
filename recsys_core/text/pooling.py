"""How a model's vectors for the tokens become one for the text, as sentence-transformers describes it."""

import logging
from collections.abc import Callable

import numpy as np

from recsys_core.text.model_files import ModelFiles
from recsys_core.text.vectors import Vector

log = logging.getLogger(__name__)

MEAN = ("mean",)
# Each mode's name, its flag in older files, and its function. Several are joined in this order.
_MODES: dict[str, tuple[str, Callable[[Vector], Vector]]] = {
    "cls": ("cls_token", lambda tokens: tokens[0]),
    "max": ("max_tokens", lambda tokens: tokens.max(axis=0)),
    "mean": ("mean_tokens", lambda tokens: tokens.mean(axis=0)),
    "mean_sqrt_len_tokens": ("mean_sqrt_len_tokens", lambda tokens: tokens.sum(axis=0) / len(tokens) ** 0.5),
    "weightedmean": ("weightedmean_tokens", lambda tokens: np.average(tokens, 0, np.arange(len(tokens)) + 1)),
    "lasttoken": ("lasttoken", lambda tokens: tokens[-1]),
}


def pooling_of(files: ModelFiles) -> tuple[str, ...]:
    """The model's modes. One that names none is averaged."""
    folders = {one["type"].rpartition(".")[2]: one["path"] for one in files.settings("modules.json") or ()}
    if others := folders.keys() - {"Transformer", "Pooling", "Normalize"}:
        log.warning("the embedding model's graph lacks its %s, which is left out", ", ".join(sorted(others)))
    file = f"{folders.get('Pooling', '1_Pooling')}/config.json"
    if (given := files.settings(file)) is None:
        return MEAN
    flagged = [mode for mode, (flag, _) in _MODES.items() if given.get(f"pooling_mode_{flag}")]
    named = given.get("pooling_mode") or flagged
    modes = (named,) if isinstance(named, str) else tuple(named)
    if not modes or set(modes) - _MODES.keys():
        raise ValueError(f"{file} must name a pooling among {', '.join(_MODES)}")
    return modes


def pool(tokens: Vector, modes: tuple[str, ...]) -> Vector:
    return np.concatenate([_MODES[mode][1](tokens) for mode in modes])
