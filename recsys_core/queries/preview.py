"""An item's ranking as it would be under other weights."""

from recsys_core.pipeline.state import State
from recsys_core.queries.similar import visible_item
from recsys_core.similarity import plain
from recsys_core.similarity.scan import Scan, Similarities
from schemas.queries import PreviewQuery
from schemas.results import Preview, PreviewEntry
from schemas.settings import ContextSettings


def preview(state: State, query: PreviewQuery) -> Preview:
    rules, shares = state.settings.context(query.context), ContextSettings(weights=query.weights).shares
    index, entries = state.index, []
    with state.reading():
        source = visible_item(state, query.id)
        similarities = Similarities(Scan(index, source.features, all_signals=True), query.context, shares)
        rows, points = similarities.best(index.candidates(source.row, query.context), query.limit)
        for id, score in zip(index.ids[rows].tolist(), (points / plain.POINTS).tolist(), strict=True):
            other = state.store.items[id]
            values = plain.signals(source.features, other.features, rules)
            boost = rules.boost(other.features.type)
            parts = {signal: value * shares[signal] * boost for signal, value in values.items()}
            entries.append(PreviewEntry(id=id, score=score, parts=parts, **dict(other.card())))
    return Preview(items=entries)
