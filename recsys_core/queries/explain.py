"""Why two items match."""

from recsys_core.catalogue.features import EQUALITY_SIGNALS, OVERLAP_SIGNALS, wording_of
from recsys_core.catalogue.rules import boost_of, listed_in
from recsys_core.content.catalogue import Catalogue
from recsys_core.queries.sources import visible_item
from recsys_core.similarity import plain
from recsys_core.text.reasons import reasons
from schemas.queries import ExplainQuery
from schemas.results import Explanation, SignalPart
from schemas.settings import SIGNALS, Signal


def explain(catalogue: Catalogue, query: ExplainQuery) -> Explanation:
    context = catalogue.settings.context(query.context)
    a, b = (visible_item(catalogue, id).features for id in (query.id, query.other))
    wording = wording_of(catalogue.store.records[query.id], catalogue.settings)
    values = plain.signals(a, b, context)
    shared: dict[Signal, list[str]] = {"keywords": reasons(plain.shared_keywords(a, b), wording)}
    for signal in EQUALITY_SIGNALS:
        shared[signal] = [getattr(a, signal)] if values[signal] else []
    for overlap in OVERLAP_SIGNALS:
        shared[overlap] = sorted(set(getattr(a, overlap)) & set(getattr(b, overlap)))
    return Explanation(
        score=plain.points(a, b, context) / plain.POINTS,
        similarity=plain.similarity(values, context),
        boost=boost_of(b, context),
        eligible=query.id != query.other
        and query.context in listed_in(b, catalogue.settings)
        and not (a.group and a.group == b.group)
        and a.language == b.language,
        pick="blocked" if query.other in a.blocked else "pinned" if query.other in a.pinned else None,
        signals={
            name: SignalPart(
                value=values[name],
                weight=context.shares[name],
                contribution=values[name] * context.shares[name],
                shared=shared.get(name, []),
            )
            for name in SIGNALS
        },
    )
