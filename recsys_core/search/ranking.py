"""Which items match a query, and how well. Every statistic is taken from the rows that may be found."""

from collections import Counter
from statistics import median_low
from typing import NamedTuple, Protocol

import numpy as np

from recsys_core import kernels
from recsys_core.kernels.shapes import Array
from recsys_core.search.index import SearchIndex
from recsys_core.search.query import Word, probes_for, words_of
from recsys_core.similarity.arrays import Mask, Rows, Values, with_room
from recsys_core.similarity.index import ContentIndex
from recsys_core.similarity.vectors import RoughDots
from recsys_core.text.embedding import Embedder
from recsys_core.text.languages import is_stop_word
from recsys_core.text.vectors import Vector, as_vector
from schemas.settings import Settings

# An item matches by words if it covers this much of the query, and this much of what the best item covers.
_LEAST_COVERAGE, _LEAST_OF_THE_BEST = 0.3, 0.499
_STOP_WORD = 0.2  # how much one counts towards that; their lists are too generous for 0
_MEANING = 0.3  # its share of the score
# An item matches by meaning alone with this cosine, if that also stands out from the other items'.
_LEAST_COSINE, _ABOVE_THE_MEAN, _FULL_COSINE = 0.35, 0.15, 0.8
_ENOUGH_FOR_A_MEAN = 20
_ONE = 2**16  # a cosine of 1, as a whole number


class Searched(Protocol):
    """The live catalogue, while its lock is held."""

    index: ContentIndex
    search: SearchIndex
    languages: Counter[str]


class WordMatches(NamedTuple):
    rows: Rows
    scores: Values
    coverage: Vector  # the share of the query's words, weighted by rarity, that each has


def query_vector(embedder: Embedder, settings: Settings, text: str) -> bytes | None:
    if settings.embedding.supplied or not settings.embedding.languages or not any(map(str.isalnum, text)):
        return None
    return embedder.embed(text)


def matches(
    live: Searched, text: str, vector: bytes | None, eligible: Mask, unfinished: bool = False
) -> tuple[Rows, Values]:
    """The eligible rows that match, and their scores. An `unfinished` text may end within a word."""
    index = live.index
    if vector is None or len(as_vector(vector)) != index.vectors.length:
        return word_matches(live, text, eligible, unfinished)[:2]
    eligible = eligible[: index.size]
    scan = index.vectors.start_scan(as_vector(vector), index.size, np.flatnonzero(eligible))
    found = word_matches(live, text, eligible, unfinished)
    dots = scan()
    return _with_meaning(found, dots, index.vectors.steps[: index.size] * eligible) if dots else found[:2]


def word_matches(live: Searched, text: str, eligible: Mask, unfinished: bool = False) -> WordMatches:
    index, size = live.index, live.index.size
    languages = (index.codes_of("language") + 1) * eligible[:size] - 1
    codes = {name: index.code(name) for name in +live.languages if (languages == index.code(name)).any()}
    if not codes or not (words := words_of(text, codes)):
        return WordMatches(np.zeros(0, np.intp), np.zeros(0), np.zeros(0, np.float32))
    probes = probes_for(live.search, words, codes, languages, unfinished)
    hits = live.search.hits(probes, languages, len(words))
    counts = np.array([np.count_nonzero(line) for line in hits])
    weights = _rarities(words, counts, int(np.count_nonzero(eligible)))
    coverage = kernels.search.cover(hits, _shares(words, weights, codes), languages)
    rows = np.flatnonzero(coverage >= max(_LEAST_COVERAGE, _LEAST_OF_THE_BEST * coverage.max()))
    lengths, coverage = with_room(live.search.lengths, size), coverage[rows]
    usual = kernels.search.usual_length(lengths, languages)
    scores = kernels.search.score(hits, rows, weights / weights.sum(), lengths, usual)
    return WordMatches(rows, scores * coverage, coverage)


def _rarities(words: list[Word], counts: Array, items: int) -> Values:
    """As in BM25. A word that no item has must not outweigh those that were found."""
    rarities: Values = np.log1p((items - counts + 0.5) / (counts + 0.5))
    if counts.any():
        rarities = np.minimum(rarities, rarities[counts > 0].max())
    # The rarest pairs of characters are chance: they span two words, or a typing error.
    if pairs := [number for number, word in enumerate(words) if word.other_pairs is not None]:
        rarities[pairs] = np.minimum(rarities[pairs], median_low(rarities[pairs]))
    return rarities


def _shares(words: list[Word], weights: Values, codes: dict[str, int]) -> Vector:
    """How much of a match each word makes, in an item of each language."""
    shares = np.zeros((len(words), max(codes.values()) + 1), np.float32)
    for language, code in codes.items():
        telling = weights * [_STOP_WORD if is_stop_word(word.written, language) else 1 for word in words]
        shares[:, code] = telling / telling.sum()
    return shares


def _with_meaning(found: WordMatches, dots: RoughDots, steps: Vector) -> tuple[Rows, Values]:
    """`steps` is 0 for a row that has no vector or is not eligible. The rounded vectors are close enough."""
    # Whole numbers add up exactly, so their mean does not depend on the order of the rows.
    cosines = (dots.dots[: len(steps)].astype(np.float32) * steps * (dots.step * _ONE)).astype(np.int32)
    embedded, least = int(np.count_nonzero(steps > 0)), _LEAST_COSINE * _ONE
    if embedded >= _ENOUGH_FOR_A_MEAN:
        least = max(least, int(cosines.sum()) / embedded + _ABOVE_THE_MEAN * _ONE)
    matching = cosines >= int(least)
    matching[found.rows] = False
    rows = np.concatenate([found.rows, np.flatnonzero(matching)])
    by_words = np.pad(found.scores, (0, len(rows) - len(found.rows)))
    meaning = np.where(steps[rows] > 0, np.clip(cosines[rows] / (_FULL_COSINE * _ONE), 0, 1), by_words)
    return rows, (1 - _MEANING) * by_words + _MEANING * meaning
