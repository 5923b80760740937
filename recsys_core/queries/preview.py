"""An item's ranking as it would be under other weights."""

from recsys_core.catalogue.rules import boost_of
from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.queries.sources import visible_item
from recsys_core.similarity import plain
from recsys_core.similarity.scan import Scan, Similarities
from schemas.queries import PreviewQuery
from schemas.results import Preview, PreviewEntry
from schemas.settings import ContextSettings


def preview(catalogue: LiveCatalogue, query: PreviewQuery) -> Preview:
    rules, shares = catalogue.settings.context(query.context), ContextSettings(weights=query.weights).shares
    index, entries = catalogue.index, []
    source = visible_item(catalogue, query.id)
    similarities = Similarities(Scan(index, source.features, all_signals=True), query.context, shares)
    rows, points = similarities.best(
        index.candidates(source.features, source.row, query.context), query.limit
    )
    for id, score in zip(index.ids[rows].tolist(), (points / plain.POINTS).tolist(), strict=True):
        other = catalogue.store.items[id]
        values = plain.signals(source.features, other.features, rules)
        boost = boost_of(other.features, rules)
        parts = {signal: value * shares[signal] * boost for signal, value in values.items()}
        entries.append(PreviewEntry(id=id, score=score, parts=parts, **dict(other.card())))
    return Preview(items=entries)
