"""From an item's ranking to the list that is shown: series are spread out, and pinned items come first."""

from collections import Counter

from recsys_core.content.catalogue import AnyCatalogue
from recsys_core.similarity import plain
from recsys_core.similarity.arrays import Mask
from recsys_core.similarity.index import ContentIndex

Entries = list[tuple[int, int]]  # rows with their points


def arranged(
    catalogue: AnyCatalogue, row: int, context: str, ranking: Entries, allowed: Mask | None = None
) -> Entries:
    """`allowed` is what the filters of a request let through."""
    index, rules, top_k = catalogue.index, catalogue.settings.contexts[context], catalogue.settings.top_k
    if rules.max_per_collection:
        ranking = _spread(index, ranking[:top_k], rules.max_per_collection) + ranking[top_k:]
    if not (pinned := index.traits[row].pinned):
        return ranking
    items, left_out = catalogue.store.items, {row, *index.visible(index.traits[row].blocked)}
    source = items[index.ids[row]].features
    pins = {
        pin: plain.points(source, items[index.ids[pin]].features, rules)
        for pin in index.visible(pinned)
        if pin not in left_out and index.members[context][pin] and (allowed is None or allowed[pin])
    }
    return [*pins.items(), *(entry for entry in ranking if entry[0] not in pins)]


def _spread(index: ContentIndex, ranking: Entries, most: int) -> Entries:
    above: Counter[str] = Counter()
    kept, moved = [], []
    for entry in ranking:
        collections = index.traits[entry[0]].collections
        if any(above[name] >= most for name in collections):
            moved.append(entry)
        else:
            kept.append(entry)
            above.update(collections)
    return kept + moved
