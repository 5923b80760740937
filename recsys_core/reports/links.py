"""The articles that nothing links to, and which others should."""

import numpy as np

from recsys_core.content.catalogue import Catalogue
from recsys_core.queries.similar import list_of
from schemas.errors import UsageError
from schemas.queries import ReportQuery
from schemas.reports import LinkReport, LinkSource, Orphan

_SOURCES = 5


def links(catalogue: Catalogue, query: ReportQuery) -> LinkReport:
    catalogue.settings.context(query.context)
    if query.since or query.until or query.days:
        raise UsageError("links have no period: they are those that the articles have now")
    index = catalogue.index
    members = np.flatnonzero(index.members[query.context]).tolist()
    orphans = np.array([row for row in members if not index.traits[row].cited], np.intp)
    return LinkReport(
        orphans=[
            _orphan(catalogue, id, query.context) for id in index.ids[index.newest(orphans, query.limit)]
        ],
        orphan_count=len(orphans),
        notes=_notes(catalogue) if members and len(orphans) == len(members) else [],
    )


def _orphan(catalogue: Catalogue, id: str, context: str) -> Orphan:
    """Its own list tells which are related. A pin there may be in another language, or out of order."""
    items = catalogue.store.items
    own, sources = items[id], []
    for entry in list_of(catalogue, id, context, _SOURCES + len(own.features.pinned)) or ():
        item = items.get(entry.id)  # a scan may know a newer one
        if item and entry.score > 0 and item.features.language == own.features.language:
            sources.append(
                LinkSource(id=entry.id, title=item.display.title, url=item.display.url, score=entry.score)
            )
    sources.sort(key=lambda source: (-source.score, source.id))
    return Orphan(id=id, title=own.display.title, url=own.display.url, link_from=sources[:_SOURCES])


def _notes(catalogue: Catalogue) -> list[str]:
    if not catalogue.by_path:
        return ["No item has a url, so no link can lead to one. Send each item's `url`."]
    return [
        "No link leads to any of these items. If the articles have links, send their bodies as `html` or "
        "their `links`, and check that each `url` is the one that the links name."
    ]
