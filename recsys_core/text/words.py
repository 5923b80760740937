"""The words of an item, in any script."""

import html
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import regex
import Stemmer
from stopwordsiso import stopwords

from recsys_core.text.terms import Terms, hashed, hashes_of

# More text says nothing new about the subject, and would keep a live publish waiting.
READ_CHARS = 200_000
# A word of the title, a label or a category counts as this many in the text.
_HEADING_COUNT = 6
# Pairs of words, and single characters of Chinese, back up the main terms at half their weight.
_SUPPORT_COUNT = 0.25
_LONGEST_WORD = 48  # anything longer is encoded data

# Scripts with no spaces between words, and Korean, which glues particles to them.
_UNSPACED = r"[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_SPACED = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_WORD = regex.compile(rf"(?V1){_SPACED}[{_SPACED}\p{{M}}_]*(?:(?:\+\+|#)(?!{_SPACED}))?")
_RUN = regex.compile(rf"(?V1){_UNSPACED}[{_UNSPACED}\p{{M}}]*")
_WHOLE_WORD = regex.compile(rf"(?V1)[{_SPACED}+#][{_SPACED}\p{{M}}+#]*|{_UNSPACED}\p{{M}}*")
_CHARACTER = regex.compile(r"\P{M}\p{M}*")
_IDEOGRAPH = regex.compile(r"\p{Han}")
# Soft hyphens, word joiners, variation selectors, and the optional vowel marks of Hebrew and Arabic.
_IGNORED = regex.compile(r"(?V1)[\u00ad\u2060\ufe00-\ufe0f[[\u0591-\u05c7\u064b-\u0652]&&\p{M}]]")
_PILED_MARKS = regex.compile(r"\p{M}{30,}")  # no script has them, and normalising them takes quadratic time
_LONG_NUMBER = regex.compile(r"&#\d{8,}")  # names no character, and int() refuses the longest
_STEMMER_NAMES = {"nb": "no", "nn": "no"}


class Wording(NamedTuple):
    """All that an item's words are drawn from."""

    language: str
    headings: Sequence[str]
    text: str


def count_words(wording: Wording) -> Terms:
    counts: defaultdict[str, float] = defaultdict(float)
    for term, _, count in _occurrences(wording):
        counts[term] += count
    # A pair seen once in the text is mostly chance, and there are as many of them as words.
    kept = {term: count for term, count in counts.items() if count > _SUPPORT_COUNT or " " not in term}
    return Terms.of(hashes_of(kept), list(kept.values()))


def spellings(wording: Wording) -> dict[int, str]:
    """How the item first writes each of its terms."""
    written: dict[int, str] = {}
    for term, spelling, _ in _occurrences(wording):
        written.setdefault(hashed(term), spelling)
    return written


def main_terms(name: str, language: str) -> list[str]:
    """The terms that a text has when it mentions this name."""
    found = list(_occurrences(Wording(language, [], name)))
    return sorted(
        {term for term, _, _ in found if " " in term} or {term for term, _, count in found if count >= 1}
    )


def whole_words(folded: str) -> tuple[str, ...]:
    """Unstemmed. A hyphen ends a word, `+` and `#` do not; without spaces, each character is one."""
    return tuple(_WHOLE_WORD.findall(folded))


def words_and_runs(passage: str, language: str) -> tuple[list[str], list[list[str]]]:
    """The words in lower case, and the characters of each run in a script without spaces."""
    text = _normalised(passage, language)
    runs = [] if text.isascii() else [_CHARACTER.findall(run) for run in _RUN.findall(text)]
    return _words(text), runs


def stems_of(words: list[str], language: str) -> list[str]:
    stemmer = _stemmer(language)
    return stemmer.stemWords(words) if stemmer else words


def is_spaced(word: str) -> bool:
    return not _RUN.search(word)


def is_stop_word(word: str, language: str) -> bool:
    """Whether it is too general to be a subject. Scores never ask: there, rarity decides."""
    return word in _stop_words(language)


@cache
def _stop_words(language: str) -> frozenset[str]:
    return frozenset(stopwords(_STEMMER_NAMES.get(language, language)))


def _occurrences(wording: Wording) -> Iterator[tuple[str, str, float]]:
    """Yield terms, each with a spelling and how often that counts."""
    stemmer = _stemmer(wording.language)
    room = READ_CHARS
    for passage, times in [*((heading, _HEADING_COUNT) for heading in wording.headings), (wording.text, 1)]:
        text = _normalised(passage[:room], wording.language)
        room = max(0, room - len(passage))
        words = _words(text)
        counts = Counter(words)
        stems = {word: stemmer.stemWord(word) if stemmer else word for word in counts}
        for word, count in counts.items():
            yield stems[word], word, count * times
        for (first, second), count in Counter(pairwise(words)).items():
            yield f"{stems[first]} {stems[second]}", f"{first} {second}", count * times * _SUPPORT_COUNT
        for term, amount in _unspaced_terms(text):
            yield term, term, amount * times


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if len(word) <= _LONGEST_WORD]


def _normalised(text: str, language: str) -> str:
    # Some CMSs send titles with entities, and `amp` is no keyword.
    text = html.unescape(_LONG_NUMBER.sub("", text))
    text = _IGNORED.sub("", unicodedata.normalize("NFKC", _PILED_MARKS.sub("", text)))
    if language in ("tr", "az"):
        text = text.replace("I", "ı")
    return text.replace("İ", "i").casefold()


def _unspaced_terms(text: str) -> Iterator[tuple[str, float]]:
    """Without a dictionary, overlapping pairs of characters stand in for words."""
    pairs: Counter[str] = Counter()
    for run in _RUN.findall(text):
        characters = _CHARACTER.findall(run)
        pairs.update(map("".join, pairwise(characters)) if len(characters) > 1 else characters)
    yield from pairs.items()
    if pairs:
        for ideograph, count in Counter(_IDEOGRAPH.findall(text)).items():
            yield ideograph, count * _SUPPORT_COUNT


def _stemmer(language: str) -> "Stemmer.Stemmer | None":
    try:
        return Stemmer.Stemmer(_STEMMER_NAMES.get(language, language), 0)
    except KeyError:  # Snowball has no rules for this language
        return None
