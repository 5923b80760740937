"""From an item's terms back to its words."""

import numpy as np
from numpy.typing import NDArray

from recsys_core.text.characters import BREAK
from recsys_core.text.memo import remembered
from recsys_core.text.reading import STEM, Reading
from recsys_core.text.scripts import words_in
from recsys_core.text.terms import Hashes, paired


def spellings(reading: Reading, terms: Hashes, language: str) -> dict[int, str]:
    """How the passage first writes those of the ascending terms that are its words or pairs of words."""
    words = remembered(_words, reading.chunks, language).decode().split()
    stems = reading.words[:, STEM]
    written = {}
    for width, hashes in (1, stems), (2, paired(stems[:-1], stems[1:])):
        places = np.flatnonzero(is_among(hashes, terms))[::-1]
        for term, at in dict(zip(hashes[places].tolist(), places.tolist(), strict=True)).items():
            written[term] = " ".join(words[at : at + width])
    return written


def is_among(hashes: Hashes, ascending: Hashes) -> NDArray[np.bool_]:
    if not len(ascending):
        return np.zeros(len(hashes), bool)
    found: NDArray[np.bool_] = ascending.take(ascending.searchsorted(hashes), mode="clip") == hashes
    return found


def _words(chunk: str, language: str) -> bytes:
    """One for each row of the reading."""
    return " ".join([chunk, ""] if chunk == BREAK else [*words_in(chunk, language), ""]).encode()
