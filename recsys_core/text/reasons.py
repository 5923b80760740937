"""Shared terms as words that a person can read."""

from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np
import regex

from recsys_core.text.characters import BREAK
from recsys_core.text.keyword_forms import variants, with_variants
from recsys_core.text.languages import is_function_word
from recsys_core.text.reading import Reading, read
from recsys_core.text.scripts import is_spaced, normalised, unescaped
from recsys_core.text.spellings import Spellings
from recsys_core.text.stretches import stretches
from recsys_core.text.terms import hashed
from recsys_core.text.words import HEADING_COUNT, Wording, count_words

_MOST_NAMED, _MOST_TRIED = 12, 48
_SHORTEST_NUMBER = 3
_CAPITALISED_IN_A_SENTENCE = regex.compile(r"(?<=\b\p{Ll}+ )\p{Lu}\w+|\b\p{Lu}{2,}\b(?= \p{Ll})")
_IN_LOWER_CASE = regex.compile(r"\b\p{Ll}+\b")


def reasons(products: Mapping[int, float], wording: Wording) -> list[str]:
    """The words and phrases of an item that stand for these terms, the heaviest first, with no word twice.

    Terms that the wording lacks are passed over: a record may be an edit ahead of its features.
    """
    if not products:  # spares reading the whole text
        return []
    found = []
    for phrase in _phrases(products, wording):
        terms = count_words(Wording(wording.language, [phrase], ""))
        weight = sum(products.get(term, 0) for term in terms.hashes.tolist())
        # Two words may well share an ideograph.
        own = terms.hashes if is_spaced(phrase) else terms.hashes[terms.weights >= HEADING_COUNT]
        found.append((-weight, phrase, set(own.tolist())))
    named, taken = [], set[int]()
    for _, phrase, words in sorted(found):
        if words.isdisjoint(taken):
            named.append(phrase)
            taken |= words
    return named[:_MOST_NAMED]


def _phrases(products: Mapping[int, float], wording: Wording) -> Iterator[str]:
    language, passage = wording.language, f" {BREAK} ".join(wording.passages())
    reading, text = read(passage, language), normalised(unescaped(passage))
    written = _written(reading, sorted(products), language)
    # The lists of stop words are broad: the Russian one has Moscow.
    names = {*map(str.casefold, _CAPITALISED_IN_A_SENTENCE.findall(text))} - {*_IN_LOWER_CASE.findall(text)}

    def is_telling(word: str) -> bool:
        is_long = len(word) >= (_SHORTEST_NUMBER if word.isdigit() else 2)
        return is_long and (word in names or not is_function_word(word, language))

    def is_reason(phrase: str) -> bool:
        first, _, second = (phrase := phrase.casefold()).partition(" ")
        return is_telling(first) and (
            not second or (second != first and (second.isdigit() or is_telling(second)) and phrase in folded)
        )

    folded = text.casefold()
    heaviest = map(written.__getitem__, sorted(written, key=lambda term: -products[term]))
    yield from islice(filter(is_reason, heaviest), _MOST_TRIED)
    if reading.characters:
        found = stretches(reading.characters, products, language)
        yield from islice((one for one in found if not is_function_word(one, language)), _MOST_TRIED)


def _written(reading: Reading, terms: list[int], language: str) -> dict[int, str]:
    """How the passage first writes those of the ascending terms that are words or pairs of words."""
    spellings, written = Spellings(reading, language), dict[int, str]()
    for chunk in reversed(dict.fromkeys(with_variants(reading.chunks, language))):
        written.update((hashed(form), spelling) for form, spelling in variants(chunk, language))
    for number, place in zip(*spellings.first_places(np.array(terms, np.uint64)), strict=True):
        written[terms[number]] = " ".join(map(spellings.as_written, spellings.rows(int(place))))
    return {term: written[term] for term in terms if term in written}
