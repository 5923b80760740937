"""An item's list as it would be served under other weights, and the settings that would serve it."""

import tomli_w

from recsys_core.catalogue.rules import boost_of
from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.queries.filtering import Selection
from recsys_core.queries.similar import NO_FILTERS, neighbours
from recsys_core.queries.sources import visible_item
from recsys_core.similarity import plain
from schemas.queries import PreviewQuery
from schemas.results import Preview, PreviewEntry
from schemas.settings import ContextSettings


def preview(catalogue: LiveCatalogue, query: PreviewQuery) -> Preview:
    section = catalogue.settings.context(query.context).model_dump(exclude_defaults=True)
    section["weights"] = {signal: weight for signal, weight in query.weights.items() if weight}
    tried, source = ContextSettings.model_validate(section), visible_item(catalogue, query.id)
    selection, entries = Selection(NO_FILTERS, query.context, query.limit, tried=tried), []
    for id, score in neighbours(catalogue, source.row, "content", selection):
        other = catalogue.store.items[id]
        values, boost = plain.signals(source.features, other.features, tried), boost_of(other.features, tried)
        parts = {signal: value * tried.shares[signal] * boost for signal, value in values.items()}
        entries.append(PreviewEntry(id=id, score=score, parts=parts, **dict(other.card())))
    return Preview(items=entries, settings=tomli_w.dumps({"contexts": {query.context: section}}))
