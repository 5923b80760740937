"""The forms of a word that count as keywords."""

from collections.abc import Iterator
from functools import lru_cache

from recsys_core.text.accents import without_accents
from recsys_core.text.languages import stemmer_of
from recsys_core.text.scripts import words_in

# The languages in which accents do not count, each with the marked letters that are letters of their own.
# In the others, such as Vietnamese, Polish and Japanese, all of them are.
_OWN_LETTERS = {
    **dict.fromkeys(["af", "ar", "ca", "el", "en", "fa", "fr", "it", "nl", "pt"], ""),
    **dict.fromkeys(["es", "eu", "gl"], "ñ"),
    **dict.fromkeys(["da", "nb", "nn", "no"], "æøå"),
    **dict.fromkeys(["bg", "ru"], "й"),
    "de": "äöü",  # its stemmer takes them for `ae`, `oe` and `ue`, and then drops the dots
    "fi": "åäöšž",
    "sv": "åäö",
    "tr": "çğ\u0131öşü",
    "uk": "йї\u0491",
}
STEMMED_WITH_ACCENTS = frozenset(["ar", "ca", "es", "fr", "it", "pt"])  # their endings have them
_plain = lru_cache(maxsize=4096)(without_accents)


def main_form(word: str, language: str) -> str:
    stem = stemmer_of(language)
    if language in STEMMED_WITH_ACCENTS:
        return _folded(stem(word.replace("œ", "oe").replace("æ", "ae")), language)
    return stem(_folded(word, language))


def variants(chunk: str, language: str) -> Iterator[tuple[str, str]]:
    """Lesser forms, each with a spelling: the parts of `read_file`, and what `educação` gives unaccented."""
    for word in words_in(chunk, language):
        if "_" in word:
            yield from ((main_form(part, language), part) for part in word.split("_") if len(part) > 1)
        elif (form := main_form(_folded(word, language), language)) != main_form(word, language):
            yield form, word


def with_variants(chunks: list[str], language: str) -> list[str]:
    """Those that may have any."""
    accents = language in STEMMED_WITH_ACCENTS
    return [chunk for chunk in chunks if "_" in chunk or (accents and not chunk.isascii())]


def _folded(word: str, language: str) -> str:
    if word.isascii() or (own := _OWN_LETTERS.get(language)) is None:
        return word
    if not own:
        return without_accents(word)
    return "".join(letter if letter in own else _plain(letter) for letter in word)
