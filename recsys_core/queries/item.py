"""One item: its fields, its labels with their sources, and its related searches."""

from collections import defaultdict

from msgspec.structs import asdict

from recsys_core.catalogue.features import Item, wording_of
from recsys_core.catalogue.record import Record
from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.content.votes import net_votes
from recsys_core.counters.store import Statistics
from recsys_core.queries.sources import visible_item
from recsys_core.tags.machine import machine_labels
from recsys_core.tags.vocabulary import LabelVocabulary
from recsys_core.text.languages import is_stop_word
from recsys_core.text.words import count_words
from schemas.results import ItemDetails, Label, LabelSource
from schemas.spelling import fold
from schemas.times import rfc3339

_MOST_SEARCHES = 100


def details(catalogue: LiveCatalogue, statistics: Statistics, id: str) -> ItemDetails:
    item, record = visible_item(catalogue, id), catalogue.store.records[id]
    fields, expiry = record.fields, item.display.expires_at
    return ItemDetails(
        **dict(item.card()),
        **asdict(record.picks),
        id=id,
        text=fields.text,
        mime=fields.mime,
        group=fields.group,
        picked_by=record.picked_by,
        picked_at=rfc3339(record.picked.at) if record.picked else None,
        collections=list(fields.collections or ()),
        contexts=catalogue.index.contexts_of(item.row),
        contexts_with_a_list=catalogue.index.contexts_with_a_list(item.row),
        published_at=None if fields.published_at is None else rfc3339(item.features.date),
        expires_at=None if expiry is None else rfc3339(expiry),
        labels=_labels(catalogue, record, net_votes(statistics, catalogue.settings.tags, id)),
        leading_tags=list(catalogue.neighbours.tags.leading(item.row)),
        searches=_searches(catalogue, item),
        pending=id in catalogue.jobs,
    )


def _labels(catalogue: LiveCatalogue, record: Record, votes: dict[str, int]) -> list[Label]:
    named: dict[LabelSource, list[str]] = {
        "author": list(record.fields.labels or ()),
        "editor": list(record.picks.with_labels),
        "readers": sorted((label for label in votes if votes[label] > 0), key=lambda label: -votes[label]),
        "machine": _suggestions(catalogue, record),
    }
    written: dict[str, str] = {}
    sources: defaultdict[str, dict[LabelSource, None]] = defaultdict(dict)
    for source, labels in named.items():
        for label in labels:
            sources[fold(label)][source] = None
            written.setdefault(
                fold(label), label if source in ("author", "editor") else _as_written(catalogue, label)
            )
    active = set(record.labels())
    found = [
        Label(label=spelling, sources=list(sources[label]), active=label in active, votes=votes.get(label, 0))
        for label, spelling in written.items()
    ]
    return sorted(found, key=lambda label: not label.active)


def _suggestions(catalogue: LiveCatalogue, record: Record) -> list[str]:
    store, wording = catalogue.store, wording_of(record, catalogue.settings, with_labels=False)
    keywords = (
        store.rarities.value.of(wording.language)
        .keywords(count_words(wording), bool(wording.text))
        .as_terms()
    )
    learned = store.vocabularies.value.get(wording.language, LabelVocabulary()).labels
    found = machine_labels(record, catalogue.settings, keywords, store.lexicon)
    labels = [
        label for label in found if _an_owner(catalogue, label) or label not in learned
    ]  # else it is gone
    # Labels that came into use since the vocabulary was learned.
    weights, refused = catalogue.neighbours.tags.weights, record.refused_labels()
    named = sorted(weights.named_in(wording.headings[0]) - {*labels, *refused})
    return labels + [
        tag for tag in named if _an_owner(catalogue, tag) and not is_stop_word(tag, wording.language)
    ]


def _an_owner(catalogue: LiveCatalogue, label: str) -> str | None:
    rows = catalogue.neighbours.tags.weights.members.of(label).tolist()
    return next((catalogue.index.ids[row] for row in rows if catalogue.index.traits[row].labels), None)


def _as_written(catalogue: LiveCatalogue, label: str) -> str:
    """How the site's authors spell a label."""
    owner = _an_owner(catalogue, label)
    spellings = (owner and catalogue.store.records[owner].fields.labels) or ()
    return next((spelling for spelling in spellings if fold(spelling) == label), label)


def _searches(catalogue: LiveCatalogue, item: Item) -> list[str]:
    searches = catalogue.neighbours.tags.weights.searches
    queries = {query for label in item.features.labels for query in searches.containing(label)}
    if item.display.url:
        queries.update(query for query, _ in searches.leading_to(item.display.url))
    most_clicked = sorted(queries, key=lambda query: (-searches.clicks(query), query))[:_MOST_SEARCHES]
    return [searches.demand(query).query for query in most_clicked]
