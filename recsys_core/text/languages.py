"""What depends on a text's language: stems and stop words."""

from collections.abc import Callable
from functools import cache
from threading import Lock

import Stemmer
from stopwordsiso import stopwords

_OTHER_NAMES = {"nb": "no", "nn": "no", "zh-Hant": "zh"}
# The English stop words include "fire", "AI" and "computer". These are the ones that are only grammar.
_ENGLISH_FUNCTION_WORDS = frozenset(
    """
    about above across after again against all almost along already also although always am among an and
    another any anyone anything are aren around as at be because been before behind being below between both
    but by can cannot could couldn did didn do does doesn doing don done down during each either else enough
    etc even ever every everything few for from get gets got had hadn has hasn have haven having he her here
    hers herself him himself his how however if in instead into is isn it its itself just least less let ll
    many may me might more most much must my myself neither never no nor not nothing now of off often on once
    one only onto or other others otherwise our ours out over own per quite rather re really same shall she
    should shouldn since so some someone something still such than that the their theirs them themselves then
    there therefore these they this those though through thus to too toward towards under unless until up upon
    us ve very via was wasn we were weren what whatever when where whether which while who whom whose why will
    with within without would wouldn yet you your yours yourself
    """.split()  # noqa: SIM905
)


@cache
def stemmer_of(language: str) -> Callable[[str], str]:
    try:
        stem_word, lock = Stemmer.Stemmer(_OTHER_NAMES.get(language, language), 0).stemWord, Lock()
    except KeyError:  # Snowball has no rules for this language
        return str

    def stem(word: str) -> str:
        with lock:  # a stemmer has state
            found: str = stem_word(word)
        return found

    return stem


def is_stop_word(word: str, language: str) -> bool:
    """Whether it is too general to be a subject. Scores never ask: there, rarity decides."""
    return word in stop_words(language)


def is_function_word(word: str, language: str) -> bool:
    """As narrow as we have a list for. English turns up in texts of every language."""
    return word in _ENGLISH_FUNCTION_WORDS or (language != "en" and is_stop_word(word, language))


@cache
def stop_words(language: str) -> frozenset[str]:
    return frozenset(stopwords(_OTHER_NAMES.get(language, language)))
