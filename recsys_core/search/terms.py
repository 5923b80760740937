"""What an item is found by: its words without accents, their stems, and how those of its title begin."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from recsys_core.catalogue.features import digest, language_of
from recsys_core.catalogue.record import Record
from recsys_core.kernels.shapes import IN_TITLE, LEVEL_COUNTS, PLACE_AND_LEVEL_BITS
from recsys_core.text.accents import without_accents
from recsys_core.text.terms import Hashes, hashes_of
from recsys_core.text.words import READ_CHARS, stems_of, words_and_runs
from schemas.settings import Settings

_NAME_COUNT = 3  # a word of a label, a category or an author counts as this many in the text
_LONGEST_BEGINNING = 16
_LEVELS = np.searchsorted(LEVEL_COUNTS, np.arange(LEVEL_COUNTS[-1] + 1), side="right").astype(np.uint64) - 1


class Searchable(NamedTuple):
    language: str
    title: str
    names: str
    text: str


class ItemTerms(Struct, frozen=True, array_like=True):
    source: bytes  # the digest of what they were drawn from
    packed: bytes  # for each term its key, with its level in the lowest bits
    length: int  # in words
    title_length: int


def searchable(record: Record, settings: Settings) -> Searchable:
    fields = record.fields
    names = "\n".join([*record.labels(), *(fields.categories or ()), *(fields.authors or ())])
    text = f"{fields.summary or ''}\n{(fields.text or '')[:READ_CHARS]}"
    return Searchable(language_of(record, settings), fields.title or "", names, text)


def terms_of(item: Searchable) -> ItemTerms:
    title, names, text = (words_and_runs(part, item.language) for part in (item.title, item.names, item.text))
    words = Counter(title[0] + names[0] * _NAME_COUNT + text[0])
    runs = title[1] + names[1] * _NAME_COUNT + text[1]
    counts = Counter(_unspaced_terms(runs))
    for count, forms in zip(words.values(), forms_of(list(words), item.language), strict=True):
        for form in forms:
            counts[form] = counts.get(form, 0) + count
    titled = _title_terms(*title, item.language)
    counts.update(titled.difference(counts))
    levels = _LEVELS.take(np.fromiter(counts.values(), np.intp), mode="clip")
    levels[np.fromiter(map(titled.__contains__, counts), bool)] += IN_TITLE
    length, title_length = words.total() + sum(map(len, runs)), len(title[0]) + sum(map(len, title[1]))
    return ItemTerms(digest(item), (keys_of(counts) | levels).tobytes(), length, title_length)


def forms_of(words: list[str], language: str) -> list[set[str]]:
    """Each word without accents, and its stems. A stemmer needs the accents, and a query may lack them."""
    forms = []
    for word, stem in zip(words, stems_of(words, language), strict=True):
        if word.isascii():
            forms.append({word, without_accents(stem)})
        else:
            plain = without_accents(word)
            forms.append({plain, *map(without_accents, [stem, *stems_of([plain], language)])})
    return forms


def keys_of(terms: Iterable[str]) -> Hashes:
    """Hashes of 48 bits: the index uses the rest."""
    return hashes_of(terms) >> np.uint64(PLACE_AND_LEVEL_BITS) << np.uint64(PLACE_AND_LEVEL_BITS)


def beginning(letters: str) -> str:
    return letters[:_LONGEST_BEGINNING] + "*"


def around_a_gap(first: str, last: str) -> str:
    return f"{first}?{last}"


def _title_terms(words: list[str], runs: list[list[str]], language: str) -> set[str]:
    terms = set(_unspaced_terms(runs)).union(*forms_of(words, language))
    for word in map(without_accents, words):
        terms.update(beginning(word[:end]) for end in range(1, len(word)))
    # A wrong character in the middle of three spoils both of their pairs.
    for run in runs:
        plain = list(map(without_accents, run))
        terms.update(map(around_a_gap, plain, plain[2:]))
    return terms


def _unspaced_terms(runs: list[list[str]]) -> Iterator[str]:
    """Without a dictionary, characters and overlapping pairs of them stand in for words."""
    plain = {character: without_accents(character) for character in set().union(*runs)}
    for run in runs:
        characters = [plain[character] for character in run]
        yield from characters
        yield from map("".join, pairwise(characters))
