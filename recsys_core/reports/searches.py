"""What people search for, and whether the site answers it."""

import heapq
from functools import cache
from itertools import islice

from recsys_core.content.catalogue import Catalogue
from recsys_core.queries.lookup import answer_to
from recsys_core.queries.sources import title_of
from recsys_core.tags.searches import Demand
from schemas.errors import UsageError
from schemas.queries import ReportQuery
from schemas.reports import AnsweredQuery, LabelDemand, QueryDemand, SearchReport

_FIRST_PAGE = 10
_MOST_LOOKUPS = 2_000  # each is a scan


def searches(catalogue: Catalogue, query: ReportQuery) -> SearchReport:
    catalogue.settings.context(query.context)
    if query.since or query.until or query.days:
        raise UsageError("search statistics have no period: they are those of the last import")
    demands, pages = _demands(catalogue), _pages(catalogue, query.context)

    @cache
    def nearest(text: str) -> str | None:
        """The page that the search engine shows most for it, else the nearest with most of its words."""
        with catalogue.live() as live:
            return pages.get(text) or answer_to(live, text, query.context)

    def answered(texts: list[str]) -> list[AnsweredQuery]:
        return [
            AnsweredQuery(
                **demands[text]._asdict(), id=nearest(text), title=title_of(catalogue, nearest(text))
            )
            for text in texts[: query.limit]
        ]

    most_clicked = sorted(demands, key=lambda text: (-demands[text].clicks, -demands[text].impressions, text))
    most_shown = sorted(most_clicked, key=lambda text: -demands[text].impressions)
    unanswered = (text for text in most_shown[: max(_MOST_LOOKUPS, query.limit)] if not nearest(text))
    return SearchReport(
        queries=answered(most_clicked),
        labels=_labels(catalogue, demands, query.context, query.limit),
        poorly_placed=answered([text for text in most_shown if (demands[text].position or 0) > _FIRST_PAGE]),
        unanswered=[QueryDemand(**demands[text]._asdict()) for text in islice(unanswered, query.limit)],
    )


def _demands(catalogue: Catalogue) -> dict[str, Demand]:
    with catalogue.live() as live:
        known, demands = live.neighbours.tags.weights.searches, {}
        texts = list(known.rows)
    for text in texts:
        with catalogue.live():
            demands[text] = known.demand(text)
    return demands


def _pages(catalogue: Catalogue, context: str) -> dict[str, str]:
    """For each query that has rows for our pages, the item that was shown most."""
    with catalogue.live() as live:
        known, shown = live.neighbours.tags.weights.searches, []
    for id in catalogue.index.ids_in(context) if known.names_pages else []:
        if url := catalogue.store.items[id].display.url:
            with catalogue.live():
                shown += [(row.impressions, id, text) for text, row in known.leading_to(url)]
    return {text: id for _, id, text in sorted(shown)}


def _labels(catalogue: Catalogue, demands: dict[str, Demand], context: str, limit: int) -> list[LabelDemand]:
    with catalogue.live() as live:
        weights, found = live.neighbours.tags.weights, []
        labels = list(weights.members)
    for label in labels:
        with catalogue.live():
            use = int(live.index.members[context][weights.members.of(label)].sum())
            texts = weights.searches.containing(label)
        if use and (asked := [demands[text] for text in texts if text in demands]):
            clicks, impressions = sum(d.clicks for d in asked), sum(d.impressions for d in asked)
            found.append(LabelDemand(label=label, items=use, clicks=clicks, impressions=impressions))
    return heapq.nsmallest(limit, found, key=lambda row: (-row.clicks, -row.impressions, row.label))
