"""The index and the lists together: every change to one is carried into the other."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from itertools import islice

from recsys_core.catalogue.features import Features
from recsys_core.similarity.arrays import Points, Rows
from recsys_core.similarity.cores import meanwhile
from recsys_core.similarity.index import ContentIndex
from recsys_core.similarity.lists import ListKind, Lists
from recsys_core.similarity.scan import Scan, Similarities
from recsys_core.similarity.tag_lists import TagLists
from recsys_core.tags.searches import Searches
from schemas.settings import Settings

_SHORT_AT_ONCE, _FEW_SHORT = 32, 8
_Own = tuple[tuple[Rows, Points], tuple[Rows, Points]]  # an item's lists by content and by tags


class Neighbours:
    """Blocked items never enter a list. Pins, `min_score` and `max_per_collection` apply when it is read."""

    def __init__(self, settings: Settings, searches: Searches) -> None:
        self.index = ContentIndex(settings)
        self.lists = {name: Lists(settings.top_k) for name in settings.contexts}
        self.tags = TagLists(self.index, searches)
        self.all_lists: dict[tuple[ListKind, str], Lists] = {
            **{("similar", context): lists for context, lists in self.lists.items()},
            **{("tagged", context): lists for context, lists in self.tags.lists.items()},
        }
        self._latest: dict[
            Hashable, dict[str, _Own]
        ] = {}  # what `refill_many` found, until the index changes

    def put(self, id: str, features: Features) -> None:
        """Add or change an item. One scan gives its own list, and those that it enters."""
        index, row = self.index, self.index.row_for(id)
        rough = index.start_scan(features)  # on the second core, meanwhile
        if id in index.rows:
            self._withdraw(id)
        self.load({row: (id, features)})
        keywords = index.terms.start_keyword_sums(features, index.settings.signals_in_use)
        self.tags.follow_weights()
        self._touch_pinners(id)
        bonuses, scan = self.tags.bonuses(row), Scan(index, features, rough, keywords)
        for context in index.contexts_with_a_list(row):
            lists, similarities = self.lists[context], Similarities(scan, context)
            own = meanwhile(partial(self._own, row, context, similarities), index.size)
            if index.listed[context][row]:
                owners, (listed, bars) = index.possible_owners(row, context), lists.open_to_offers(index.size)
                rows, points = similarities.reaching(owners & listed, bars, float(index.boosts[context][row]))
                lists.offer(row, rows, points, index)
                self.tags.offer(row, context, similarities, owners, bonuses)
            self._keep(row, context, own())

    def put_unlisted(self, id: str, features: Features) -> None:
        """Add or change an item in the index alone. Lists are not exact until each has been refilled."""
        row = self.index.row_for(id)
        if id in self.index.rows:
            self._unload(id)
        self.load({row: (id, features)})
        self.tags.weights.settle()

    def reweigh(self, row: int, features: Features) -> None:
        """As `put_unlisted`, for features that differ only in what `weighed` gives, and in `cited`."""
        self.index.reweigh(row, features)
        self._latest = {}

    def load(self, items: Mapping[int, tuple[str, Features]]) -> None:
        self.index.add(items)
        self._latest = {}
        for row, (_, features) in items.items():
            self.tags.weights.add(row, features.tags)
        for lists in self.all_lists.values():
            lists.make_room(self.index.size)

    def remove(self, id: str) -> None:
        self._withdraw(id)
        self.tags.follow_weights()
        self._touch_pinners(id)

    def refill_short(self, features_of: Callable[[int], Features], busy: bool) -> bool:
        """Scan for some lists that are too short. When busy, those by tags wait to be done together."""
        for (kind, context), lists in self.all_lists.items():
            if len(lists.short) > (_SHORT_AT_ONCE if busy and kind == "tagged" else 0):
                sources = [(row, features_of(row)) for row in islice(lists.short, _SHORT_AT_ONCE)]
                if len(sources) >= _FEW_SHORT:
                    self.refill_many(sources)
                else:
                    (self._refill_by_tags if kind == "tagged" else self._refill)(*sources[0], context)
                return True
        return False

    def refill_many(self, sources: Sequence[tuple[int, Features]]) -> None:
        """The same in all their contexts, on two cores. Items alike in all that counts share a scan."""
        index, keys = self.index, [self._all_that_counts(*source) for source in sources]
        index.terms.settle()
        due = {key: source for key, source in zip(keys, sources, strict=True) if key not in self._latest}
        distinct, half = list(due.values()), len(due) // 2
        others = meanwhile(partial(self._compute, distinct[:half]), half * index.size)
        ours = self._compute(distinct[half:])
        found = self._latest | dict(zip(due, others() + ours, strict=True))
        self._latest = {key: found[key] for key in keys}
        for key, (row, _) in zip(keys, sources, strict=True):
            for context, own in found[key].items():
                self._keep(row, context, own)

    def _all_that_counts(self, row: int, item: Features) -> Hashable:
        index = self.index
        signals = [signal for signal in index.settings.signals_in_use if signal not in ("links", "length")]
        compared = [getattr(item, "vector" if signal == "semantic" else signal) for signal in signals]
        body = item.body if "title" in signals else None
        links = index.terms.all_that_counts(item.links) if "links" in index.settings.signals_in_use else None
        return (
            *compared,
            body,
            links,
            item.language,
            item.contexts,
            item.blocked,
            item.group,
            self.tags.leading(row),
        )

    def _refill(self, row: int, features: Features, context: str) -> None:
        self._keep(row, context, self._own(row, context, Similarities(Scan(self.index, features), context)))

    def _refill_by_tags(self, row: int, features: Features, context: str) -> None:
        """Only the rows with its first tag can be in that list."""
        index, lists = self.index, self.tags.lists[context]
        rough = index.start_scan(features, only=self.tags.members_of_leading(features)[0])
        similarities = Similarities(Scan(index, features, rough), context)
        rows, ranks = self.tags.best(
            features, similarities, index.candidates(features, row, context), lists.depth + 1
        )
        lists.replace(row, rows, ranks)
        self.tags.note_leading(row)

    def _compute(self, sources: Sequence[tuple[int, Features]]) -> list[dict[str, _Own]]:
        index, computed, rough = self.index, [], {}
        rows = [row for row, features in sources if features.vector]
        if rows and "semantic" in index.settings.signals_in_use:
            with_tails = 2 * sum(index.needs_tails(features) for _, features in sources) > len(sources)
            dots = index.vectors.many_rough_dots(index.vectors.exact[rows], index.size, with_tails)
            rough = dict(zip(rows, dots, strict=True))
        sums = index.terms.keyword_sums([features for _, features in sources], index.settings.signals_in_use)
        for place, (row, features) in enumerate(sources):
            scan = Scan(index, features, partial(rough.get, row), partial(sums.__getitem__, place))
            contexts = index.contexts_with_a_list(row)
            computed.append({name: self._own(row, name, Similarities(scan, name)) for name in contexts})
        return computed

    def _withdraw(self, id: str) -> None:
        index, row = self.index, self.index.rows[id]
        for context in index.contexts_with_a_list(row):
            group, language = index.groups[row], index.traits[row].language
            has_copies = (
                group and (index.facet(context, language) & (index.groups[: index.size] == group)).sum() > 1
            )
            for lists in (self.lists[context], self.tags.lists[context]):
                lists.withdraw(row, bool(has_copies))
                lists.drop(row)
        self._unload(id)

    def _unload(self, id: str) -> None:
        row = self.index.rows[id]
        self.tags.weights.remove(row, self.index.traits[row].tags)
        self.index.remove(id)
        self._latest = {}

    def _touch_pinners(self, id: str) -> None:
        for row in self.index.pinned_by.get(id, ()):
            for lists in self.lists.values():
                lists.touch(row)

    def _own(self, row: int, context: str, similarities: Similarities) -> _Own:
        """They may hold the item itself, so that they serve its like as well."""
        eligible = self.index.candidates(source := self.index.traits[row], None, context)
        similar = similarities.best(eligible, self.lists[context].depth + 2)
        return similar, self.tags.best(source, similarities, eligible, self.tags.lists[context].depth + 2)

    def _keep(self, row: int, context: str, own: _Own) -> None:
        for lists, (rows, points) in zip((self.lists[context], self.tags.lists[context]), own, strict=True):
            lists.replace(row, rows[rows != row], points[rows != row])
        if self.index.traits[row].pinned:  # their scores may have moved
            self.lists[context].touch(row)
        self.tags.note_leading(row)
