"""Noticing that the items which name no language are not in `default_language`."""

from collections import Counter

from recsys_core.catalogue.features import Item
from recsys_core.catalogue.record import Record
from recsys_core.content.catalogue import AnyCatalogue, LiveCatalogue
from recsys_core.text.language_guess import other_language

# Past the first rows, one item stands for several. A prime does not fall in step with a site's translations.
_ALL_READ, _ONE_IN = 2_000, 17
# Fewer are stray pages, and no reason to change a setting.
_FEWEST, _SHARE = 3, 1 / 4


def check_language(
    catalogue: LiveCatalogue, id: str, record: Record, old: Item | None, new: Item | None
) -> None:
    item, store, fields = new or old, catalogue.store, record.fields
    if not item or (item.row >= _ALL_READ and item.row % _ONE_IN):
        return
    was, now = store.apparent_languages.get(id), None
    if new and not fields.language:
        now = other_language(fields.title or "", fields.text or "", catalogue.settings.default_language)
    if was == now:
        return
    counts, weight = Counter(store.apparent_counts.value), 1 if item.row < _ALL_READ else _ONE_IN
    if was:
        counts[was] -= weight
        del store.apparent_languages[id]
    if now:
        counts[now] += weight
        store.apparent_languages[id] = now
    store.apparent_counts.value = dict(+counts)


def apparent_languages(catalogue: AnyCatalogue) -> dict[str, int]:
    """About how many such items look like each other language. Empty unless they are a good part."""
    counts = catalogue.store.apparent_counts.value
    least = max(_FEWEST, _SHARE * catalogue.languages[catalogue.settings.default_language])
    return counts if sum(counts.values()) >= least else {}
