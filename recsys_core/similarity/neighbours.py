"""The index and the lists together: every change to one is carried into the other."""

from collections.abc import Iterable, Mapping

from recsys_core.catalogue.features import Features
from recsys_core.similarity.arrays import Mask
from recsys_core.similarity.index import ContentIndex
from recsys_core.similarity.lists import ListKind, Lists
from recsys_core.similarity.scan import Scan, Similarities
from recsys_core.similarity.tag_lists import TagLists
from recsys_core.tags.searches import Searches
from schemas.settings import Settings


class Neighbours:
    """Blocked items never enter a list. Pins and `max_per_collection` are applied when it is read."""

    def __init__(self, settings: Settings, searches: Searches) -> None:
        self.index = ContentIndex(settings)
        self.lists = {name: Lists(settings.top_k) for name in settings.contexts}
        self.tags = TagLists(self.index, searches)
        self.all_lists: dict[tuple[ListKind, str], Lists] = {
            **{("similar", context): lists for context, lists in self.lists.items()},
            **{("tagged", context): lists for context, lists in self.tags.lists.items()},
        }

    def put(self, id: str, features: Features) -> None:
        """Add or change an item. Similarity is symmetric, so one scan gives its list and those it enters."""
        index, row = self.index, self.index.row_for(id)
        if id in index.rows:
            self._withdraw(id)
        self.load({row: (id, features)})
        self.tags.follow_weights()
        self._touch_pinners(id)
        scan = Scan(index, features)
        for context in index.contexts_of(row):
            lists, similarities = self.lists[context], Similarities(scan, context)
            owners = self._others(row, context, index.blocked_by.get(id, ()))
            listed, bars = lists.open_to_offers(index.size)
            rows, points = similarities.reaching(owners & listed, bars, float(index.boosts[context][row]))
            lists.offer(row, rows, points, index.ids)
            self.tags.offer(row, context, similarities, owners)
            self._fill(row, context, similarities)

    def put_unlisted(self, id: str, features: Features) -> None:
        """Add or change an item in the index alone. Lists are not exact until each has been refilled."""
        row = self.index.row_for(id)
        if id in self.index.rows:
            self._unload(id)
        self.load({row: (id, features)})
        self.tags.weights.settle()

    def load(self, items: Mapping[int, tuple[str, Features]]) -> None:
        self.index.add(items)
        for row, (_, features) in items.items():
            self.tags.weights.add(row, features.tags)
        for lists in self.all_lists.values():
            lists.make_room(self.index.size)

    def remove(self, id: str) -> None:
        self._withdraw(id)
        self.tags.follow_weights()
        self._touch_pinners(id)

    def refill(self, row: int, features: Features, contexts: Iterable[str]) -> None:
        """Compute an item's own lists anew."""
        scan = Scan(self.index, features)
        for context in contexts:
            self._fill(row, context, Similarities(scan, context))

    def _withdraw(self, id: str) -> None:
        row = self.index.rows[id]
        for context in self.index.contexts_of(row):
            for lists in (self.lists[context], self.tags.lists[context]):
                lists.withdraw(row)
                lists.drop(row)
        self._unload(id)

    def _unload(self, id: str) -> None:
        row = self.index.rows[id]
        self.tags.weights.remove(row, self.index.traits[row].tags)
        self.index.remove(id)

    def _touch_pinners(self, id: str) -> None:
        for row in self.index.pinned_by.get(id, ()):
            for lists in self.lists.values():
                lists.touch(row)

    def _others(self, row: int, context: str, left_out: Iterable[int]) -> Mask:
        others = self.index.facet(context, self.index.traits[row].language)
        others[[row, *left_out]] = False
        return others

    def _fill(self, row: int, context: str, similarities: Similarities) -> None:
        traits, lists, tagged = self.index.traits[row], self.lists[context], self.tags.lists[context]
        others = self._others(row, context, self.index.visible(traits.blocked))
        rows, points = similarities.best(others, lists.depth + 1)
        lists.replace(row, rows, points, complete=len(rows) <= lists.depth)
        if traits.pinned:  # their scores may have moved
            lists.touch(row)
        self.tags.note_leading(row)
        rows, ranks = self.tags.best(row, similarities, others, tagged.depth + 1)
        tagged.replace(row, rows, ranks, complete=len(rows) <= tagged.depth)
