"""The blend: an item's score by content, plus a part for being read together with the source."""

from collections.abc import Mapping

import numpy as np

from recsys_core.content.catalogue import AnyCatalogue
from recsys_core.counters.audience import Audience
from recsys_core.counters.panel import Graph
from recsys_core.counters.shared_readers import shared_readers
from recsys_core.feeds.view import View
from recsys_core.similarity import plain
from recsys_core.similarity.arrays import Mask, Points, Rows
from recsys_core.similarity.ordering import in_order
from schemas.queries import ExplainQuery
from schemas.results import BlendScore

ReadersParts = Mapping[str, int]  # the points that readers add, by id
NO_READERS: ReadersParts = {}

# Each may need its score by content computed. More make the first ten of a list hardly better.
_MOST_PARTS = 12
_LARGEST_PART = 1_000.0  # with the largest score by content, it still fits into 32 bits


def readers_parts(
    audience: Audience, panel: Graph, id: str, context: str, language: str | None = None
) -> ReadersParts:
    """For the items most read with this one. No filter or page changes them, so all show one ranking."""
    index = audience.index
    weight, row = index.settings.contexts[context].readers_weight, index.rows.get(id)
    if row is None or not weight:
        return NO_READERS
    rows, _, strengths = shared_readers(audience, panel, row)
    if not len(rows):
        return NO_READERS
    parts = np.minimum(weight * strengths * index.factors[context][rows], _LARGEST_PART)
    points = np.rint(parts * plain.POINTS).astype(np.int32)
    kept = index.candidates(index.traits[row], row, context, language)[rows] & (points > 0)
    rows, points = rows[kept], points[kept]
    best = index.best(rows, points.astype(float), _MOST_PARTS)
    return dict(zip(index.ids[best].tolist(), points[rows.searchsorted(best)].tolist(), strict=True))


def blended(
    catalogue: AnyCatalogue,
    source: int,
    context: str,
    by_content: tuple[Rows, Points],
    parts: ReadersParts,
    allowed: Mask | None,
    count: int,
) -> tuple[Rows, Points]:
    """The first `count` of the blend, from as many by content: any other item needs a part to pass those."""
    index, items, settings = catalogue.index, catalogue.store.items, catalogue.settings.contexts[context]
    points = dict(zip(by_content[0].tolist(), by_content[1].tolist(), strict=True))
    own = items[index.ids[source]].features
    for id, part in parts.items():
        # The live catalogue may be newer than the parts.
        if index.may_list(id, context) and (allowed is None or allowed[index.rows[id]]):
            row = index.rows[id]
            content = points[row] if row in points else plain.points(own, items[id].features, settings)
            points[row] = content + part
    return in_order(index, np.fromiter(points, np.intp), np.fromiter(points.values(), np.int32), count)


def explained(view: View, query: ExplainQuery, by_content: float) -> BlendScore:
    """Both items must be visible."""
    index = view.catalogue.index
    shared = shared_readers(view.audience, view.panel, index.rows[query.id])
    part = readers_parts(view.audience, view.panel, query.id, query.context).get(query.other, 0)
    return BlendScore(
        score=round(by_content + part / plain.POINTS, 6),
        readers_part=part / plain.POINTS,
        readers=int(shared.counts[shared.rows == index.rows[query.other]].sum()),
    )
