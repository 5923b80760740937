"""The terms of an item, in any script, and how much each counts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from recsys_core.text.characters import BREAK, HIRAGANA, IDEOGRAPH, KATAKANA, Characters
from recsys_core.text.keyword_forms import STEMMED_WITH_ACCENTS, variants, with_variants
from recsys_core.text.memo import remembered
from recsys_core.text.reading import READ_CHARS, STEM, Reading, read, read_text
from recsys_core.text.terms import Hashes, Terms, hashes_in, hashes_of, paired

# A word of the title, a label or a category counts as this many in the text.
HEADING_COUNT = 6
# The count of what only backs up the main terms, such as a pair of words or a single character of Chinese.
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
    (headings, text), language = wording.passages(), wording.language
    found = _occurrences(headings, read(headings, language), language, HEADING_COUNT)
    if text:
        found += _occurrences(text, read_text(text, language), language, 1)
    hashes, counts = zip(*found, strict=True)
    return Terms.counted(np.concatenate(hashes), np.array(counts, np.float32).repeat(list(map(len, hashes))))


def main_terms(name: str, language: str) -> Hashes:
    """The terms that a text has when it mentions this name."""
    reading = read(name, language)
    stems = reading.words[:, STEM]
    if len(stems) > 1:
        found = [paired(stems[:-1], stems[1:])]
    elif reading.characters:
        main, support = _of_characters(reading.characters)
        found = [stems, main if len(main) else support]
    else:
        found = [stems]
    return np.fromiter({term for hashes in found for term in hashes.tolist()} - {0}, np.uint64)


def _occurrences(passage: str, reading: Reading, language: str, count: int) -> _Occurrences:
    stems, lesser = reading.words[:, STEM], count * _SUPPORT_COUNT
    pairs = paired(stems[:-1], stems[1:])
    # A pair seen once in the text is mostly chance, and there are as many of them as words.
    found: _Occurrences = [(stems, count), (pairs if count > 1 else _repeated(pairs), lesser)]
    if language in STEMMED_WITH_ACCENTS or "_" in passage:
        chunks = with_variants(reading.chunks, language)
        found.append((hashes_in(remembered(_variants, chunks, language)), lesser))
    if reading.characters:
        found += zip(_of_characters(reading.characters), (count, lesser), strict=True)
    return found


def _variants(chunk: str, language: str) -> bytes:
    return hashes_of(form for form, _ in variants(chunk, language)).tobytes()


def _of_characters(characters: Characters) -> tuple[Hashes, Hashes]:
    """The main terms, and those in support. Without a dictionary, overlapping pairs stand in for words."""
    hashes, kana = characters.hashes, characters.kinds & (HIRAGANA | KATAKANA)
    pairs = paired(hashes[:-1], hashes[1:])
    is_alone, is_pair = hashes != 0, pairs != 0
    is_alone[1:] &= ~is_pair
    is_alone[:-1] &= ~is_pair
    main, support = [hashes[is_alone]], [hashes[characters.kinds & IDEOGRAPH > 0]]
    if kana.any():
        # Japanese writes its grammar in hiragana, and where the script changes, a word or its stem ends.
        is_lesser = is_pair & ((kana[:-1] != kana[1:]) | (kana[1:] == HIRAGANA))
        is_pair &= ~is_lesser
        support.append(pairs[is_lesser])
        main.append(_sums_of_runs(pairs, is_pair & (kana[1:] == KATAKANA)))  # each of those is a word
    return np.concatenate([pairs[is_pair], *main]), np.concatenate(support)


def _sums_of_runs(hashes: Hashes, is_in_a_run: NDArray[np.bool_]) -> Hashes:
    places = is_in_a_run.nonzero()[0]
    sums: Hashes = np.add.reduceat(hashes[places], (np.diff(places, prepend=-2) > 1).nonzero()[0])
    return sums


def _repeated(hashes: Hashes) -> Hashes:
    hashes = np.sort(hashes)
    is_same = np.zeros(len(hashes) + 1, bool)
    is_same[1:-1] = hashes[1:] == hashes[:-1]
    return hashes[is_same[1:] | is_same[:-1]]
