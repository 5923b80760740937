"""How many visits go on to a second, third and later page."""

from collections import Counter

from recsys_core.content.catalogue import Catalogue
from recsys_core.readers.store import ReaderStore
from recsys_core.reports.contexts import ContextFilter
from recsys_core.reports.period import day_of, period_of
from recsys_core.reports.visits import rate, visits_by_reader
from schemas.queries import ReportQuery
from schemas.reports import FlowDay, FlowReport, FlowStep

_LEAST_STEPS = 3


def flow(catalogue: Catalogue, readers: ReaderStore, query: ReportQuery) -> FlowReport:
    zone, context = catalogue.settings.zone, ContextFilter(catalogue, [query.context])
    period = period_of(query, zone, catalogue.clock())
    depths: Counter[int] = Counter()
    began: Counter[str] = Counter()
    went_on: Counter[str] = Counter()
    for _, visits in visits_by_reader(readers, period):
        for visit in context.narrowed(visits):
            if pages := len(visit.pages):
                day = day_of(visit.start, zone)
                depths[pages] += 1
                began[day] += 1
                went_on[day] += pages > 1
    reached = [depths.total()]
    while len(reached) < max(_LEAST_STEPS, min(query.limit, max(depths, default=0))):
        reached.append(reached[-1] - depths[len(reached)])
    return FlowReport(
        **period.shown(),
        visits=reached,
        steps=[
            FlowStep(
                pages=before + 1,
                visits=count,
                rate=rate(count, reached[0]),
                onward_rate=rate(count, reached[before - 1]) if before else None,
            )
            for before, count in enumerate(reached)
        ],
        days=[
            FlowDay(day=day, visits=began[day], went_on=went_on[day], rate=rate(went_on[day], began[day]))
            for day in sorted(began)[-query.limit :]
        ],
    )
