"""The terms of an item, in any script, and how much each counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from recsys_core.text.characters import BREAK, IDEOGRAPH, Characters
from recsys_core.text.reading import READ_CHARS, STEM, Reading, read, read_text
from recsys_core.text.terms import Hashes, Terms, paired

# A word of the title, a label or a category counts as this many in the text.
HEADING_COUNT = 6
# Pairs of words, and single characters of Chinese, back up the main terms at half their weight.
_SUPPORT_COUNT = 0.25

_Occurrences = list[tuple[Hashes, float]]


class Wording(NamedTuple):
    """All that an item's words are drawn from."""

    language: str
    headings: Sequence[str]
    text: str

    def passages(self) -> tuple[str, str]:
        """As much of the headings and of the text as is read."""
        headings = f" {BREAK} ".join(self.headings)[:READ_CHARS]
        return headings, self.text[: READ_CHARS - len(headings)]


def count_words(wording: Wording) -> Terms:
    headings, text = wording.passages()
    found = _occurrences(read(headings, wording.language), HEADING_COUNT)
    if text:
        found += _occurrences(read_text(text, wording.language), 1)
    hashes, counts = zip(*found, strict=True)
    return Terms.counted(np.concatenate(hashes), np.array(counts, np.float32).repeat(list(map(len, hashes))))


def main_terms(name: str, language: str) -> Hashes:
    """The terms that a text has when it mentions this name."""
    reading = read(name, language)
    stems = reading.words[:, STEM]
    if len(stems) > 1:
        terms = set(paired(stems[:-1], stems[1:]).tolist())
    else:
        terms = {term for hashes, count in _occurrences(reading, 1) if count >= 1 for term in hashes.tolist()}
    return np.fromiter(terms - {0}, np.uint64)


def _occurrences(reading: Reading, count: int) -> _Occurrences:
    stems = reading.words[:, STEM]
    pairs = paired(stems[:-1], stems[1:])
    # A pair seen once in the text is mostly chance, and there are as many of them as words.
    found: _Occurrences = [(stems, count), (pairs if count > 1 else _repeated(pairs), count * _SUPPORT_COUNT)]
    return found + _of_characters(reading.characters, count) if reading.characters else found


def _of_characters(characters: Characters, count: int) -> _Occurrences:
    """Without a dictionary, overlapping pairs of characters stand in for words."""
    hashes = characters.hashes
    pairs = paired(hashes[:-1], hashes[1:])
    is_alone, is_apart = hashes != 0, pairs == 0
    is_alone[1:] &= is_apart
    is_alone[:-1] &= is_apart
    ideographs = hashes[characters.kinds & IDEOGRAPH > 0]
    return [(pairs[~is_apart], count), (hashes[is_alone], count), (ideographs, count * _SUPPORT_COUNT)]


def _repeated(hashes: Hashes) -> Hashes:
    hashes = np.sort(hashes)
    is_same = np.zeros(len(hashes) + 1, bool)
    is_same[1:-1] = hashes[1:] == hashes[:-1]
    return hashes[is_same[1:] | is_same[:-1]]
