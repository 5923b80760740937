"""A passage as hashes, read once for its keywords and for search."""

from functools import lru_cache
from itertools import repeat
from struct import Struct
from typing import NamedTuple

from recsys_core.text.accents import without_accents
from recsys_core.text.characters import BREAK, Characters, taken_apart
from recsys_core.text.keyword_forms import main_form
from recsys_core.text.languages import stemmer_of
from recsys_core.text.memo import remembered
from recsys_core.text.scripts import unescaped, words_in
from recsys_core.text.terms import Hashes, hashed, hashes_in

# More text says nothing new about the subject, and would keep a live publish waiting.
READ_CHARS = 200_000

# The columns of `Reading.words`. Where there is nothing, they hold 0.
STEM, FORMS = 0, slice(1, 4)
_COLUMNS = 4
ROW_BYTES = 8 * _COLUMNS
_row = Struct(f"{_COLUMNS}Q").pack


class Reading(NamedTuple):
    chunks: list[str]
    rows: list[bytes]  # those of each chunk
    words: Hashes  # a row for each
    characters: Characters | None


def read(passage: str, language: str) -> Reading:
    chunks, characters = taken_apart(unescaped(passage))
    rows = remembered(_rows, chunks, language)
    return Reading(chunks, rows, hashes_in(rows).reshape(-1, _COLUMNS), characters)


@lru_cache(maxsize=1)
def read_text(text: str, language: str) -> Reading:
    """An item's words are counted, and then at once entered for search."""
    return read(text, language)


def forms_of(word: str, stem: str, language: str) -> set[str]:
    """The word without accents, and its stems. A stemmer needs the accents, and a query may lack them."""
    if word.isascii():
        return {word, without_accents(stem)}
    plain = without_accents(word)
    other = stem if plain == word else stemmer_of(language)(plain)
    return {plain, *map(without_accents, {stem, other})}


def _rows(chunk: str, language: str) -> bytes:
    if chunk == BREAK:
        return _row(0, 0, 0, 0)
    words = words_in(chunk, language)
    return _row_of(words[0], language) if len(words) == 1 else b"".join(map(_row_of, words, repeat(language)))


def _row_of(word: str, language: str) -> bytes:
    stem = stemmer_of(language)(word)
    if stem == word and word.isascii():  # as most rare words are
        term = hashed(word)
        return _row(term, term, 0, 0)
    term = hashed(stem if word.isascii() and stem.isascii() else main_form(word, language))
    forms = [*map(hashed, forms_of(word, stem, language)), 0, 0]
    return _row(term, *forms[:3])
