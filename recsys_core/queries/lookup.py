"""How editors find an item."""

import numpy as np

from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.queries.listing import page_of
from recsys_core.search.ranking import matches, word_matches
from schemas.queries import LookupQuery
from schemas.results import Page, Scored

_LEAST_COVERAGE = 0.6


def items(catalogue: LiveCatalogue, query: LookupQuery, vector: bytes | None) -> Page:
    """The item with that id, then those that match, even if a rule keeps them out of lists."""
    catalogue.settings.context(query.context)
    index, text = catalogue.index, query.q.strip()
    members = index.members[query.context][: index.size]
    if not text:
        newest = index.newest(np.flatnonzero(members), query.limit)
        return page_of(catalogue, [Scored(id=id, score=0) for id in index.ids[newest]])
    rows, values = matches(catalogue, text, vector, members, unfinished=True)
    scores = {text: 1.0} if text in index.rows else {}
    by_row = np.bincount(rows, values)
    for row in index.best(rows, values, query.limit):
        scores.setdefault(index.ids[row], round(float(by_row[row]), 6))
    return page_of(catalogue, [Scored(id=id, score=score) for id, score in scores.items()][: query.limit])


def answer_to(catalogue: LiveCatalogue, text: str, context: str) -> str | None:
    """The best match among the items that have most of the words."""
    index = catalogue.index
    rows, scores, coverage = word_matches(catalogue, text, index.members[context][: index.size])
    enough = coverage >= _LEAST_COVERAGE
    return next(iter(index.ids[index.best(rows[enough], scores[enough], 1)]), None)
