"""From an item's ranking by content to the list that is shown: series are spread out, and pins come first."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from recsys_core.catalogue.features import Features
from recsys_core.content.catalogue import AnyCatalogue
from recsys_core.queries.filtering import Selection
from recsys_core.similarity import plain
from recsys_core.similarity.arrays import Mask, Points, Rows
from recsys_core.similarity.index import ContentIndex, group_of
from recsys_core.similarity.ordering import first_of_their_group


def arranged(
    catalogue: AnyCatalogue,
    source: int | None,
    selection: Selection,
    rows: Rows,
    points: Points,
    allowed: Mask | None,
    parts: Mapping[str, int],
) -> tuple[Rows, Points]:
    """A draft has no row. `allowed` is what the filters of a request let through.

    `parts` are the points that readers add in the blend, by id.
    """
    index, context, settings = catalogue.index, selection.context, selection.settings(catalogue)
    if settings.rules.min_score:
        rows, points = rows[kept := points / plain.POINTS >= settings.rules.min_score], points[kept]
    if settings.max_per_collection:
        order = _spread(index, rows, catalogue.settings.top_k, settings.max_per_collection)
        rows, points = rows[order], points[order]
    if source is None or not index.traits[source].pinned:
        return rows, points
    items = catalogue.store.items
    own = items[index.ids[source]].features
    pins = [
        row for row in pins_of(index, own, context) if row != source and (allowed is None or allowed[row])
    ]
    theirs = [plain.points(own, items[id].features, settings) + parts.get(id, 0) for id in index.ids[pins]]
    others = ~np.isin(rows, pins)
    rows, points = (
        np.append(np.array(pins, np.intp), rows[others]),
        np.append(np.array(theirs, np.int32), points[others]),
    )
    return rows[kept := first_of_their_group(index.groups[rows])], points[kept]


def pins_of(index: ContentIndex, source: Features, context: str) -> list[int]:
    """They are above the context's rules."""
    pins = index.visible(id for id in source.pinned if id not in source.blocked and index.holds(id, context))
    return [row for row in pins if not source.group or index.groups[row] != group_of(source)]


def _spread(index: ContentIndex, rows: Rows, top_k: int, most: int) -> list[int]:
    above: Counter[str] = Counter()
    kept, moved = [], []
    for place, row in enumerate(rows[:top_k].tolist()):
        collections = index.traits[row].collections
        if any(above[name] >= most for name in collections):
            moved.append(place)
        else:
            kept.append(place)
            above.update(collections)
    return [*kept, *moved, *range(top_k, len(rows))]
