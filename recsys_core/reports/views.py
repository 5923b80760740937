"""How often items are viewed, and how often they are read to the end."""

import heapq
from collections import Counter
from collections.abc import Collection, Mapping

from recsys_core.content.catalogue import Catalogue
from recsys_core.queries.sources import title_of
from recsys_core.readers.store import ReaderStore
from recsys_core.reports.contexts import ContextFilter
from recsys_core.reports.period import Period, day_of, period_of
from recsys_core.reports.visits import Visit, rate, visits_by_reader
from schemas.queries import ReportQuery
from schemas.reader_events import DISMISS, FINISH, SEEN
from schemas.reports import DayViews, ItemViews, ViewReport
from schemas.settings import DEFAULT_ACTIONS, ActionRule


class _Tally:
    def __init__(self) -> None:
        self.views: Counter[str] = Counter()
        self.finishes: Counter[str] = Counter()

    def add(self, name: str, is_finished: bool) -> None:
        self.views[name] += 1
        self.finishes[name] += is_finished

    def figures(self, name: str) -> dict[str, float | None]:
        return _figures(self.views[name], self.finishes[name])


def views(catalogue: Catalogue, readers: ReaderStore, query: ReportQuery) -> ViewReport:
    zone, context = catalogue.settings.zone, ContextFilter(catalogue, [query.context])
    period = period_of(query, zone, catalogue.clock())
    viewing, finishing = _meanings(catalogue.settings.feedback.actions)
    days, items = _Tally(), _Tally()
    # A visit that began before the period may have views in it.
    for _, visits in visits_by_reader(readers, Period(until=period.until)):
        for visit in visits:
            if viewed := _viewed(visit, viewing, period):
                finished = {action.item for action in visit.actions if action.action in finishing}
                for id in viewed.keys() & context.narrowed([visit])[0].pages:
                    days.add(day_of(viewed[id], zone), id in finished)
                    items.add(id, id in finished)
    most_viewed = heapq.nsmallest(
        query.limit, items.views, key=lambda item: (-items.views[item], -items.finishes[item], item)
    )
    return ViewReport(
        **period.shown(),
        **_figures(days.views.total(), days.finishes.total()),
        days=[DayViews(day=day, **days.figures(day)) for day in sorted(days.views)[-query.limit :]],
        items=[ItemViews(id=id, title=title_of(catalogue, id), **items.figures(id)) for id in most_viewed],
        item_count=len(items.views),
        notes=_notes(days, finishing),
    )


def _meanings(rules: Mapping[str, ActionRule]) -> tuple[set[str], set[str]]:
    """The actions that show a view, and a finish. Of a site's own actions, only the outcome tells."""
    own = {name: rule.outcome for name, rule in rules.items() if name not in DEFAULT_ACTIONS}
    viewing = DEFAULT_ACTIONS.keys() - {SEEN, DISMISS} | {name for name in own if own[name] > 0}
    return viewing, {FINISH} | {name for name in own if own[name] == 1}


def _viewed(visit: Visit, viewing: Collection[str], period: Period) -> dict[str, float]:
    """When each item was first viewed in the visit, if that was in the period."""
    first = {action.item: action.at for action in reversed(visit.actions) if action.action in viewing}
    return {id: at for id, at in first.items() if period.holds(at)}


def _figures(views: int, finishes: int) -> dict[str, float | None]:
    return {"views": views, "finishes": finishes, "rate": rate(finishes, views)}


def _notes(days: _Tally, finishing: set[str]) -> list[str]:
    notes = []
    if own := sorted(finishing - {FINISH}):
        notes.append(f"These actions have the outcome 1, so they count as finishes too: {', '.join(own)}.")
    if days.views and not days.finishes.total():
        notes.append("No view was finished. Send `finish` when a reader reaches the end of an article.")
    elif days.views and days.views == days.finishes:
        notes.append("Every view was finished. Send `view` for each page, or the rates mean nothing.")
    return notes
