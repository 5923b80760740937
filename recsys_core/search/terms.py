"""What an item is found by: its words without accents, their stems, and how those of its title begin."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from recsys_core.catalogue.features import digest, language_of
from recsys_core.catalogue.record import Record
from recsys_core.kernels.shapes import IN_TITLE, LEVEL_COUNTS, PLACE_AND_LEVEL_BITS
from recsys_core.text.accents import without_accents
from recsys_core.text.characters import hash_of_characters
from recsys_core.text.memo import remembered
from recsys_core.text.reading import FORMS, READ_CHARS, Reading, read, read_text
from recsys_core.text.scripts import is_spaced, words_in
from recsys_core.text.terms import Hashes, hashed, hashes_in, hashes_of, paired, run_starts
from schemas.settings import Settings

_NAME_COUNT = 3  # a word of a label, a category or an author counts as this many in the text
_LONGEST_BEGINNING = 16
_GAP = "?"
_LEVELS = np.searchsorted(LEVEL_COUNTS, np.arange(LEVEL_COUNTS[-1] + 1), side="right").astype(np.uint64) - 1
_KEY_BITS = np.uint64(2**64 - 2**PLACE_AND_LEVEL_BITS)  # the index uses the rest


class Searchable(NamedTuple):
    language: str
    title: str
    names: str
    text: str
    summary: str = ""


class ItemTerms(Struct, frozen=True, array_like=True):
    source: bytes  # the digest of what they were drawn from
    packed: bytes  # for each term its key, with its level in the lowest bits
    length: int  # in words
    title_length: int


def searchable(record: Record, settings: Settings) -> Searchable:
    fields = record.fields
    names = "\n".join([*record.labels(), *(fields.categories or ()), *(fields.authors or ())])
    text = (fields.text or "")[:READ_CHARS]
    return Searchable(language_of(record, settings), fields.title or "", names, text, fields.summary or "")


def terms_of(item: Searchable) -> ItemTerms:
    title = read(item.title, item.language)
    others = read(f"{item.names}\n" * _NAME_COUNT + item.summary, item.language)
    found, lengths = zip(
        *map(_occurrences, (title, others, read_text(item.text, item.language))), strict=True
    )
    fragments = _fragments(title, item.language) & _KEY_BITS
    keys = np.concatenate([*found, fragments]) & _KEY_BITS
    keys.sort()
    starts = run_starts(keys)
    keys, counts = keys[starts[:-1]], starts[1:] - starts[:-1]
    levels = _LEVELS.take(counts, mode="clip")
    levels[keys.searchsorted(found[0] & _KEY_BITS)] |= IN_TITLE
    levels[keys.searchsorted(fragments)] = IN_TITLE + 1
    return ItemTerms(digest(item), (keys | levels).tobytes(), sum(lengths), lengths[0])


def keys_of(terms: Iterable[str]) -> Hashes:
    hashes = (hashed(term) if is_spaced(term[:1]) else hash_of_characters(term) for term in terms)
    return np.fromiter(hashes, np.uint64) & _KEY_BITS


def beginning(letters: str) -> str:
    return letters[:_LONGEST_BEGINNING] + "*"


def around_a_gap(first: str, last: str) -> str:
    return first + _GAP + last


def _occurrences(reading: Reading) -> tuple[Hashes, int]:
    """Also its length. Without a dictionary, characters and overlapping pairs of them stand in for words."""
    forms = reading.words[:, FORMS]
    hashes, length = forms.ravel(), np.count_nonzero(forms[:, 0])
    if reading.characters:
        bare = reading.characters.bare
        hashes = np.concatenate([hashes, bare, paired(bare[:-1], bare[1:])])
        length += np.count_nonzero(bare)
    return hashes.compress(hashes != 0), int(length)


def _fragments(title: Reading, language: str) -> Hashes:
    """What finds a title from a word that is unfinished or mistyped."""
    found = hashes_in(remembered(_beginnings, title.chunks, language))
    if not title.characters:
        return found
    # A wrong character in the middle of three spoils both of their pairs.
    bare = title.characters.bare
    gaps = paired(paired(bare[:-2], hashes_of(_GAP)), bare[2:])
    return np.concatenate([found, gaps[(gaps != 0) & (bare[1:-1] != 0)]])


def _beginnings(chunk: str, language: str) -> bytes:
    words = map(without_accents, words_in(chunk, language))
    return hashes_of([beginning(word[:end]) for word in words for end in range(1, len(word))]).tobytes()
