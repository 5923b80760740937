"""A query's words, and the terms that may stand for each."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from recsys_core.kernels.shapes import Array, Probes
from recsys_core.search.index import SearchIndex
from recsys_core.search.terms import beginning, keys_of
from recsys_core.search.typos import other_pairs, respellings
from recsys_core.text.accents import without_accents
from recsys_core.text.languages import is_stop_word, stemmer_of
from recsys_core.text.reading import forms_of
from recsys_core.text.scripts import runs_in, unescaped, words_in

MOST_WORDS, MOST_CORRECTED = 12, 4
_EXACT, _STEM, _BEGUN, _CORRECTED = 15, 13, 11, 9  # closeness
_ANY_LANGUAGE = -1
# A spelling that one item alone has, beside one that this many have, is taken for a slip.
_USUAL = 5
_SHORTEST_SLIP = 6
_SHORTEST_BEGINNING = 3


class Word(NamedTuple):
    written: str
    plain: str
    other_pairs: frozenset[str] | None = None  # if it is from a script without spaces


class Term(NamedTuple):
    text: str
    language: int
    word: int
    closeness: int


def words_of(text: str, languages: Iterable[str]) -> list[Word]:
    """Of a long query the first few, and stop words only if there is room."""
    text = unescaped(text)
    words = [Word(word, without_accents(word)) for word in words_in(text, "")]
    for run in runs_in(text):
        plain = list(map(without_accents, run))
        for at in range(max(1, len(run) - 1)):
            pair = "".join(plain[at : at + 2])
            words.append(Word(pair, pair, frozenset(other_pairs(plain, at) if len(run) > 1 else ())))
    words = list({word.plain: word for word in words}.values())
    if len(words) > MOST_WORDS:
        words.sort(key=lambda word: any(is_stop_word(word.written, language) for language in languages))
    return words[:MOST_WORDS]


def probes_for(
    index: SearchIndex, words: list[Word], codes: Mapping[str, int], languages: Array, unfinished: bool
) -> Probes:
    """Whether a word needs correcting depends only on the rows that may be found."""
    terms = _forms(dict(enumerate(words)), codes)
    counts = np.zeros(len(words), np.int32)
    probes = _probes(terms)
    np.maximum.at(counts, probes.words, index.counts(probes, languages, _USUAL))
    last = len(words) - 1
    if unfinished or (not counts[last] and len(words[last].plain) >= _SHORTEST_BEGINNING):
        terms.append(Term(beginning(words[last].plain), _ANY_LANGUAGE, last, _BEGUN))
    doubted = [
        number
        for number in np.argsort(counts, kind="stable").tolist()
        if not counts[number] or len(words[number].plain) >= _SHORTEST_SLIP
    ]
    for number in doubted[:MOST_CORRECTED]:
        for spelling in _corrections(index, words[number], counts[number], languages):
            forms = _forms({number: words[number]._replace(written=spelling, plain=spelling)}, codes)
            terms += [term._replace(closeness=_CORRECTED - _EXACT + term.closeness) for term in forms]
    return _probes(terms)


def _forms(words: Mapping[int, Word], codes: Mapping[str, int]) -> list[Term]:
    terms = [Term(word.plain, _ANY_LANGUAGE, number, _EXACT) for number, word in words.items()]
    spaced = {number: word.written for number, word in words.items() if word.other_pairs is None}
    for language, code in codes.items():
        for number, written in spaced.items():
            forms = forms_of(written, stemmer_of(language)(written), language)
            terms += [Term(form, code, number, _STEM) for form in forms - {words[number].plain}]
    return terms


def _corrections(index: SearchIndex, word: Word, count: int, languages: Array) -> list[str]:
    """The other spellings to search for, given how many rows have the word as it is."""
    if 1 < count < _USUAL:
        return []
    spellings = list(respellings(word.plain) if word.other_pairs is None else word.other_pairs)
    unused = np.zeros(len(spellings), np.int32)
    theirs = index.counts(
        Probes(keys_of(spellings), unused + _ANY_LANGUAGE, unused, unused), languages, _USUAL
    )
    wanted = theirs > 0 if not count else theirs == (_USUAL if count == 1 else 1)
    return [spellings[place] for place in np.flatnonzero(wanted)]


def _probes(terms: list[Term]) -> Probes:
    texts, *numbers = zip(*terms, strict=True)
    return Probes(keys_of(texts), *np.array(numbers, np.int32))
