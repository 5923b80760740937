"""Why two items match."""

from recsys_core.catalogue.features import EQUALITY_SIGNALS, OVERLAP_SIGNALS, Features, wording_of
from recsys_core.catalogue.rules import boost_of, listed_in
from recsys_core.content.catalogue import Catalogue
from recsys_core.queries.sources import visible_item
from recsys_core.similarity import plain
from recsys_core.text.words import Wording, is_stop_word, spellings
from schemas.queries import ExplainQuery
from schemas.results import Explanation, SignalPart
from schemas.settings import SIGNALS, Signal

_WORDS_NAMED = 12


def explain(catalogue: Catalogue, query: ExplainQuery) -> Explanation:
    context = catalogue.settings.context(query.context)
    a, b = (visible_item(catalogue, id).features for id in (query.id, query.other))
    wording = wording_of(catalogue.store.records[query.id], catalogue.settings)
    values = plain.signals(a, b, context)
    shared: dict[Signal, list[str]] = {"keywords": _shared_words(a, b, wording)}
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


def _shared_words(a: Features, b: Features, wording: Wording) -> list[str]:
    products, written = plain.shared_keywords(a, b), spellings(wording)
    # The record may be an edit ahead of the features, and lack some of their words.
    heaviest = sorted((-product, written[term]) for term, product in products.items() if term in written)
    words = [word for _, word in heaviest[:_WORDS_NAMED]]
    # On a small site "the" is rare enough to count, but it explains nothing.
    return sorted(words, key=lambda word: any(is_stop_word(part, wording.language) for part in word.split()))
