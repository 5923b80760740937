"""Which part of a visit belongs to a context. Feedback names none, so its items decide."""

from collections.abc import Collection, Sequence

from recsys_core.content.catalogue import Catalogue
from recsys_core.reports.visits import Link, Visit


class ContextFilter:
    def __init__(self, catalogue: Catalogue, contexts: Collection[str]) -> None:
        for name in contexts:
            catalogue.settings.context(name)
        self._catalogue, self._wanted = catalogue, set(contexts)
        self._known: dict[str, set[str]] = {}
        items = len(catalogue.index.rows)
        whole = {name for name in catalogue.settings.contexts if items == catalogue.index.members[name].sum()}
        self._last_resort = catalogue.settings.contexts_of(()) | whole

    def narrowed(self, visits: Sequence[Visit]) -> list[Visit]:
        return [self._narrowed(visit) for visit in visits]

    def _narrowed(self, visit: Visit) -> Visit:
        # An item whose contexts are unknown, such as an unpublished one, goes with the rest of its visit.
        ids = visit.pages.union(*((source, item) for _, source, item in visit.shown))
        around = set[str]().union(*map(self._contexts_of, ids)) or self._last_resort

        def holds(item: str, source: str | None = None) -> bool:
            contexts = self._contexts_of(item) or around
            # A list comes from a context that also holds its page, if there is one.
            return not self._wanted.isdisjoint(contexts & self._contexts_of(source) or contexts)

        shown: set[Link] = {(via, source, item) for via, source, item in visit.shown if holds(item, source)}
        return Visit(visit.start, set(filter(holds, visit.pages)), shown, visit.clicked & shown)

    def _contexts_of(self, id: str | None) -> set[str]:
        """A hidden item still names its contexts. Of an unpublished one that names none, they are unknown."""
        if id is None:
            return set()
        if id not in self._known:
            record = self._catalogue.store.records.get(id)
            self._known[id] = set()
            if record and (record.published or record.contexts()):
                self._known[id] = self._catalogue.settings.contexts_of(record.contexts())
        return self._known[id]
