"""Where an item stands in another's list by content, or what keeps it out."""

from collections.abc import Iterator

from recsys_core.catalogue.features import Item
from recsys_core.catalogue.rules import broken_rules
from recsys_core.content.catalogue import AnyCatalogue
from recsys_core.queries.arranging import pins_of
from recsys_core.queries.filtering import Selection
from recsys_core.queries.listing import Listed
from recsys_core.queries.similar import NO_FILTERS, neighbours
from recsys_core.queries.sources import visible_item
from recsys_core.similarity import plain
from schemas.queries import ExplainQuery
from schemas.results import Obstacle, ObstacleKind, Placement
from schemas.settings import FilterRule

_Found = tuple[ObstacleKind, str]

_RULES: dict[FilterRule, str] = {
    "max_age_days": "It is older than the rule max_age_days allows.",
    "not_types": "Its type is “{}”, which the rule not_types keeps out.",
    "not_categories": "It is in the category “{}”, which the rule not_categories keeps out.",
    "not_labels": "It has the label “{}”, which the rule not_labels keeps out.",
}


def placement(catalogue: AnyCatalogue, query: ExplainQuery) -> Placement:
    """On a snapshot, it raises NeedsScanError unless the stored list has the answer."""
    source, other = visible_item(catalogue, query.id), visible_item(catalogue, query.other)
    selection = Selection(NO_FILTERS, query.context, max(query.limit, catalogue.settings.top_k))
    entries = neighbours(catalogue, source.row, "content", selection)
    place = next((place for place, (id, _) in enumerate(entries, 1) if id == query.other), None)
    if place and place <= query.limit:
        return Placement(listed=True, place=place, obstacles=[])
    found = [*_barriers(catalogue, query, source, other)] or [
        _lost_place(catalogue, query, source, other, entries[: query.limit])
    ]
    return Placement(
        listed=False, place=place, obstacles=[Obstacle(kind=kind, text=text) for kind, text in found]
    )


def _barriers(catalogue: AnyCatalogue, query: ExplainQuery, source: Item, other: Item) -> Iterator[_Found]:
    """All that would keep it out whatever its score, since lifting only one of them would not help."""
    a, b, context = source.features, other.features, query.context
    if query.id == query.other:
        yield "itself", "An item is never in its own list."
        return
    if not catalogue.index.holds(query.other, context):
        if catalogue.index.has_list(query.other, context):
            yield "teaser", f"It is a teaser in the context “{context}”: it has a list, and appears in none."
        else:
            yield "context", f"It is not in the context “{context}”."
    if query.other in a.blocked:
        yield "blocked", "An editor has blocked it."
    if a.group and a.group == b.group:
        yield "same_group", f"It is a copy of this item: both are in the group “{a.group}”."
    if query.other in a.pinned:  # which is above the rest
        return
    if a.language != b.language:
        yield "language", f"Its language is “{b.language}”, and the list's is “{a.language}”."
    for rule, name in broken_rules(b, context, catalogue.settings):
        yield rule, _RULES[rule].format(name)


def _lost_place(
    catalogue: AnyCatalogue, query: ExplainQuery, source: Item, other: Item, served: Listed
) -> _Found:
    """Why an item that may be in the list is not."""
    index, settings = catalogue.index, catalogue.settings.contexts[query.context]
    pins = set(index.ids[pins_of(index, source.features, query.context)])
    score = plain.points(source.features, other.features, settings) / plain.POINTS
    if query.other not in pins:
        if not score:
            return "no_score", "Its score is 0: under these weights, nothing that they share counts."
        if score < (least := settings.rules.min_score):
            return "min_score", f"Its score is {score:g}, and the rule min_score asks for {least:g}."
    if (copy := _chosen_copy(catalogue, query, source, other)) != query.other:
        name = catalogue.store.items[copy].display.title or copy
        how = "is pinned ahead of it" if copy in pins else "ranks higher"
        return "better_copy", f"A list holds one item of a group, and its copy “{name}” {how}."
    ranked = [(-theirs, id) for id, theirs in served if id not in pins]
    if query.other in pins or not ranked:
        return "ranked_lower", "Other items are pinned ahead of it, and fill the list."
    if max(ranked) > (-score, query.other):  # only the spreading of collections lets a weaker item pass
        names = ", ".join(f"“{name}”" for name in other.features.collections)
        return "max_per_collection", (
            f"Better items of its collection ({names}) come first, "
            f"and max_per_collection lets only {settings.max_per_collection} go ahead of other items."
        )
    return "ranked_lower", (
        f"No rule keeps it out, but others rank higher: it scores {score:g}, "
        f"and the list ends at {-max(ranked)[0]:g}."
    )


def _chosen_copy(catalogue: AnyCatalogue, query: ExplainQuery, source: Item, other: Item) -> str:
    """The item that stands for the other's group in the list."""
    if not other.features.group:
        return query.other
    selection, group = Selection(NO_FILTERS, query.context, 1), catalogue.index.in_groups_of([other.row])
    best = neighbours(catalogue, source.row, "content", selection, among=group)
    return best[0][0] if best else query.other
