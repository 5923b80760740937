"""Finding items by a few words."""

from typing import NamedTuple

import numpy as np

from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.queries.listing import page_of
from recsys_core.text.terms import Terms
from recsys_core.text.words import Wording, count_words, is_stop_word, spellings
from schemas.queries import LookupQuery
from schemas.results import Page, Scored
from schemas.spelling import fold


class Match(NamedTuple):
    id: str
    score: float
    coverage: float  # the share of the words, weighted by rarity, that occur in the item


def items(catalogue: LiveCatalogue, query: LookupQuery) -> Page:
    """The item with that id, those with the text in their title, then those with most of its words."""
    catalogue.settings.context(query.context)
    index, text = catalogue.index, query.q.strip()
    if not text:
        newest = index.newest(np.flatnonzero(index.facet(query.context)), query.limit)
        return page_of(catalogue, [Scored(id=id, score=0) for id in index.ids[newest]])
    scores = {text: 1.0} if text in index.rows else {}
    part, titled = fold(text), np.zeros(index.size, bool)
    titled[index.visible(id for id, title in catalogue.titles.items() if part in title)] = True
    newest = index.newest(np.flatnonzero(titled & index.facet(query.context)), query.limit)
    scores |= dict.fromkeys(index.ids[newest], 1.0)
    for match in sorted(
        matches(catalogue, text, query.context, query.limit), key=lambda match: -match.coverage
    ):
        scores.setdefault(match.id, round(match.score, 6))
    return page_of(catalogue, [Scored(id=id, score=score) for id, score in scores.items()][: query.limit])


def matches(catalogue: LiveCatalogue, text: str, context: str, count: int) -> list[Match]:
    """Up to that many in each language, the nearest first."""
    index, found = catalogue.index, []
    for language in +catalogue.languages:
        wording, rarities = Wording(language, [text], ""), catalogue.store.rarities.value.of(language)
        scores = index.keywords.dot(rarities.keywords(count_words(wording)), index.size)
        words = _telling_words(wording)
        weights = rarities.rarity(words.hashes)
        rows = np.flatnonzero(index.facet(context, language) & (scores > 0))
        for row in index.best(rows, scores[rows], count).tolist():
            present = np.isin(words.hashes, catalogue.store.word_counts[index.ids[row]].hashes)
            found.append(
                Match(index.ids[row], float(scores[row]), float(weights @ present / (weights.sum() or 1)))
            )
    return sorted(found, key=lambda match: (-match.score, match.id))


def _telling_words(wording: Wording) -> Terms:
    words = {term: word for term, word in spellings(wording).items() if " " not in word}
    telling = [term for term, word in words.items() if not is_stop_word(word, wording.language)]
    telling = telling or list(words)
    return Terms.of(np.array(telling, np.uint64), np.ones(len(telling)))
