"""Readers' histories, cut into the visits that reports count."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from recsys_core.readers.history import Action, History, shows_kept_from
from recsys_core.readers.observations import with_visits
from recsys_core.readers.store import ReaderStore
from recsys_core.reports.period import Period
from schemas.reader_events import CLICK, DISMISS, SEEN
from schemas.spelling import fold

Link = tuple[str | None, str | None, str]  # the kind of list, its source, and the item


@dataclass
class Visit:
    start: float
    pages: set[str] = field(default_factory=set)
    shown: set[Link] = field(default_factory=set)
    clicked: set[Link] = field(default_factory=set)
    latest_show: dict[str, Link] = field(default_factory=dict)
    actions: list[Action] = field(default_factory=list)  # oldest first


def visits_by_reader(readers: ReaderStore, period: Period) -> Iterator[tuple[str, list[Visit]]]:
    """The visits that began in the period."""
    for reader, history in readers.histories():
        if visits := [visit for visit in _visits(history) if period.holds(visit.start)]:
            yield reader.id, visits


def _visits(history: History) -> list[Visit]:
    visits: dict[str | int, Visit] = {}
    complete_from = shows_kept_from(history)
    for name, action in with_visits(history.actions):
        visit = visits.get(name) or visits.setdefault(name, Visit(action.at))
        visit.actions.append(action)
        if action.action not in (SEEN, DISMISS):
            visit.pages.add(action.item)
        # Clicks whose shows were dropped would raise the rate.
        if action.action in (SEEN, CLICK) and action.at >= complete_from:
            link = (action.via and fold(action.via), action.source, action.item)
            if action.action == SEEN:
                visit.latest_show[action.item] = link
            elif not action.via and not action.source:
                link = visit.latest_show.get(action.item, link)
            visit.shown.add(link)  # what was clicked was shown, even if nothing said so
            if action.action == CLICK:
                visit.clicked.add(link)
    return list(visits.values())


def rate(count: int, out_of: int) -> float | None:
    return round(count / out_of, 6) if out_of else None
