"""Why two items match, and whether the one is in the list of the other."""

from recsys_core.catalogue.features import EQUALITY_SIGNALS, OVERLAP_SIGNALS, Features, wording_of
from recsys_core.catalogue.links import links_of
from recsys_core.catalogue.record import Record
from recsys_core.catalogue.rules import boost_of, listed_in
from recsys_core.content.catalogue import Catalogue
from recsys_core.queries.placement import placement
from recsys_core.queries.similar import scanning_if_needed
from recsys_core.queries.sources import visible_item
from recsys_core.similarity import plain
from recsys_core.text.reasons import reasons
from schemas.queries import ExplainQuery
from schemas.results import Explanation, SignalPart
from schemas.settings import SIGNALS, Signal

_LINKS_NAMED = 5


def explain(catalogue: Catalogue, query: ExplainQuery) -> Explanation:
    context = catalogue.settings.context(query.context)
    a, b = (visible_item(catalogue, id).features for id in (query.id, query.other))
    ours, theirs = (catalogue.store.records[id] for id in (query.id, query.other))
    wording = wording_of(ours, catalogue.settings)
    values = plain.signals(a, b, context)
    shared: dict[Signal, list[str]] = {
        "keywords": reasons(a.keywords.products(b.keywords), wording),
        "title": reasons(
            a.title.products(b.body)
            if a.title.cosine(b.body) == values["title"]
            else b.title.products(a.body),
            wording,
        ),
        "links": _link_reasons(a, b, ours, theirs),
    }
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
        placement=scanning_if_needed(catalogue, lambda at: placement(at, query)),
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


def _link_reasons(a: Features, b: Features, ours: Record, theirs: Record) -> list[str]:
    found = ["links to it"] * a.links.lead_to(b.links) + ["linked from it"] * b.links.lead_to(a.links)
    common = sorted(set(links_of(ours.fields)).intersection(links_of(theirs.fields)))
    found += [f"both link to {link.host}/{link.path}" for link in common[:_LINKS_NAMED]]
    return found + ([f"linked from {b.cited} or more items"] if b.cited > 1 else [])
