"""Telling from its script and its commonest words when a text is plainly not in some language."""

import unicodedata
from collections import Counter, defaultdict
from functools import cache, lru_cache
from itertools import chain

from stopwordsiso import langs

from recsys_core.text.languages import stop_words

UNKNOWN = "und"

_PIECE = 300  # characters from the start of a text, and from its middle
_FEWEST_LETTERS, _FEWEST_WORDS = 12, 5
_WORD_SHARE = 0.1  # of a text's distinct words. Code has a few words of any language by chance.
_LEAD = 3
_SYLLABLE_LETTERS = 3  # what a character of Chinese, Japanese or Korean counts as
_EAST_ASIAN = {"CJK": "zh", "HIRAGANA": "ja", "KATAKANA": "ja", "HANGUL": "ko"}
_MARKS = ".,;:!?()\"'«»„“”¿¡।،"


def other_language(title: str, text: str, expected: str) -> str | None:
    """The language that it looks like instead, or UNKNOWN. None unless the evidence is plain."""
    if not (usual := stop_words(expected)):
        return None
    middle = max(_PIECE, len(text) // 2)
    body = f"{text[:_PIECE]} {text[middle : middle + _PIECE]}"
    sample = f"{title[:_PIECE]} {body}"
    script, letters = _main_script(sample)
    if letters < _FEWEST_LETTERS:
        return None
    if script in (_script_of_language(expected), "LATIN"):  # Latin letters may be code, on any site
        return _by_words(body, usual)
    if script == "CJK":
        found = {_EAST_ASIAN.get(_script(character)) for character in sample}
        return next(language for language in ("ko", "ja", "zh") if language in found)
    writers = [language for language in sorted(langs()) if _script_of_language(language) == script]
    return writers[0] if len(writers) == 1 else _by_words(body, usual) or UNKNOWN


def _by_words(text: str, usual: frozenset[str]) -> str | None:
    """Only the words that tell two languages apart count: `de` and `in` are on many lists."""
    words = {word.strip(_MARKS) for word in text.lower().split()}
    languages, least = _languages_by_word(), max(_FEWEST_WORDS, _WORD_SHARE * len(words))
    known = words & languages.keys()
    if len(known - usual) < least:
        return None
    counts = Counter(chain.from_iterable(languages[word] for word in known))
    best = min(counts, key=lambda language: (-counts[language], language))
    theirs, ours = known & stop_words(best), known & usual
    return best if len(theirs - ours) >= max(least, _LEAD * len(ours - theirs)) else None


def _main_script(text: str) -> tuple[str, int]:
    """And how many letters it has. Chinese, Japanese and Korean are one script here, since they mix."""
    if len(text.encode("ascii", "ignore")) > 0.9 * len(text):  # spares counting
        return "LATIN", len(text)
    letters = Counter[str]()
    for character, count in Counter(text).items():
        if (script := _script(character)) in _EAST_ASIAN:
            letters["CJK"] += _SYLLABLE_LETTERS * count
        elif script:
            letters[script] += count
    return letters.most_common(1)[0] if letters else ("", 0)


@lru_cache(maxsize=2**14)
def _script(character: str) -> str:
    name = unicodedata.name(unicodedata.normalize("NFKC", character)[0], "")
    return name.partition(" ")[0] if character.isalpha() else ""


@cache
def _script_of_language(language: str) -> str:
    return _main_script("".join(stop_words(language)))[0]


@cache
def _languages_by_word() -> dict[str, list[str]]:
    languages = defaultdict(list)
    for language in langs():
        for word in stop_words(language):
            if len(word) > 1 and not word.isdigit():
                languages[word].append(language)
    return dict(languages)
