"""What the lists show, and what readers click."""

from collections import Counter

from recsys_core.content.catalogue import Catalogue
from recsys_core.queries.similar import list_of
from recsys_core.queries.sources import title_of
from recsys_core.readers.store import ReaderStore
from recsys_core.reports.contexts import ContextFilter
from recsys_core.reports.period import period_of
from recsys_core.reports.split import Trial
from recsys_core.reports.visits import rate, visits_by_reader
from schemas.queries import PAGE_LENGTH, ReportQuery
from schemas.reports import ClickReport, ItemClicks, KindClicks, Linked
from schemas.times import rfc3339


class _Tally:
    def __init__(self) -> None:
        self.shows: Counter[str] = Counter()
        self.clicks: Counter[str] = Counter()

    def most_clicked(self, limit: int) -> list[tuple[str, int, int]]:
        names = sorted(self.shows, key=lambda name: (-self.clicks[name], -self.shows[name], name))
        return [(name, self.shows[name], self.clicks[name]) for name in names[:limit]]


def clicks(catalogue: Catalogue, readers: ReaderStore, query: ReportQuery) -> ClickReport:
    context = ContextFilter(catalogue, [query.context])
    period, split = period_of(query, catalogue.settings.zone, catalogue.clock()), catalogue.settings.split
    trial = (
        Trial(split, catalogue.store.split_since.value, ContextFilter(catalogue, split.contexts))
        if split
        else None
    )
    kinds, items = _Tally(), _Tally()
    for reader, visits in visits_by_reader(readers, period):
        for visit in context.narrowed(visits):
            kinds.shows.update(via or "" for via, _, _ in visit.shown)
            kinds.clicks.update(via or "" for via, _, _ in visit.clicked)
            items.shows.update(item for _, _, item in visit.shown)
            items.clicks.update(item for _, _, item in visit.clicked)
        if trial:
            trial.add(reader, visits)
    unlisted = _unlisted(catalogue, query.context)
    return ClickReport(
        **period.shown(),
        kinds=[
            KindClicks(via=via or None, shows=shows, clicks=clicked, rate=rate(clicked, shows))
            for via, shows, clicked in kinds.most_clicked(query.limit)
        ],
        items=[
            ItemClicks(
                id=id, title=title_of(catalogue, id), shows=shows, clicks=clicked, rate=rate(clicked, shows)
            )
            for id, shows, clicked in items.most_clicked(query.limit)
        ],
        unlisted=[Linked(id=id, title=title_of(catalogue, id)) for id in unlisted[: query.limit]],
        unlisted_count=len(unlisted),
        split=list(trial.comparisons()) if trial else [],
        notes=_notes(catalogue, kinds),
    )


def _unlisted(catalogue: Catalogue, context: str) -> list[str]:
    index, listed = catalogue.index, set[str]()
    dates = {id: float(index.dates[index.rows[id]]) for id in index.ids_in(context)}
    for id in dates:
        listed.update(entry.id for entry in list_of(catalogue, id, context, PAGE_LENGTH) or ())
    return sorted(dates.keys() - listed, key=lambda item: (-dates[item], item))


def _notes(catalogue: Catalogue, kinds: _Tally) -> list[str]:
    notes = []
    if kinds.shows and kinds.shows == kinds.clicks:
        notes.append(
            "Every show was clicked. Send `seen` for the entries of a list, or the rates mean nothing."
        )
    if split := catalogue.settings.split:
        if since := catalogue.store.split_since.value:
            notes.append(f"The split counts the visits that began after {rfc3339(since)}.")
        usual, trial = (catalogue.index.members[context] for context in split.contexts)
        if uneven := int((usual != trial).sum()):
            notes.append(f"The arms differ in more than their settings: {uneven:,} items are in only one.")
    return notes
