"""The index and the lists together: every change to one is carried into the other."""

from collections.abc import Iterable, Mapping

from recsys_core.catalogue.features import Features
from recsys_core.similarity.arrays import Mask
from recsys_core.similarity.index import ContentIndex
from recsys_core.similarity.lists import Lists
from recsys_core.similarity.scan import Scan, Similarities
from schemas.settings import Settings


class Neighbours:
    def __init__(self, settings: Settings) -> None:
        self.index = ContentIndex(settings)
        self.lists = {name: Lists(settings.top_k) for name in settings.contexts}

    def put(self, id: str, features: Features) -> None:
        """Add or change an item. Similarity is symmetric, so one scan gives its list and those it enters."""
        row = self.index.row_for(id)
        if id in self.index.rows:
            self.remove(id)
        self.load({row: (id, features)})
        scan = Scan(self.index, features)
        for context in self.index.contexts_of(row):
            lists, similarities = self.lists[context], Similarities(scan, context)
            others = self._others(row, features, context)
            listed, bars = lists.open_to_offers(self.index.size)
            owners, points = similarities.reaching(
                others & listed, bars, float(self.index.boosts[context][row])
            )
            lists.offer(row, owners, points, self.index.ids)
            self._fill(row, lists, similarities, others)

    def put_unlisted(self, id: str, features: Features) -> None:
        """Add or change an item in the index alone. Lists are not exact until each has been refilled."""
        row = self.index.row_for(id)
        if id in self.index.rows:
            self.index.remove(id)
        self.load({row: (id, features)})

    def load(self, items: Mapping[int, tuple[str, Features]]) -> None:
        self.index.add(items)
        for lists in self.lists.values():
            lists.make_room(self.index.size)

    def remove(self, id: str) -> None:
        row = self.index.rows[id]
        for context in self.index.contexts_of(row):
            self.lists[context].withdraw(row)
            self.lists[context].drop(row)
        self.index.remove(id)

    def refill(self, row: int, features: Features, contexts: Iterable[str]) -> None:
        """Compute an item's own lists anew."""
        scan = Scan(self.index, features)
        for context in contexts:
            self._fill(
                row, self.lists[context], Similarities(scan, context), self._others(row, features, context)
            )

    def _others(self, row: int, features: Features, context: str) -> Mask:
        others = self.index.facet(context, features.language)
        others[row] = False
        return others

    @staticmethod
    def _fill(row: int, lists: Lists, similarities: Similarities, others: Mask) -> None:
        rows, points = similarities.best(others, lists.depth + 1)
        lists.replace(row, rows, points, complete=len(rows) <= lists.depth)
