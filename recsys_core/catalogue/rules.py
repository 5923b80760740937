"""What a context's rules and preferences mean for one item."""

from collections.abc import Iterator

from recsys_core.catalogue.features import Features
from schemas.settings import ContextSettings, FilterRule, RuleSettings, Settings

_MOST_BOOST = 1_000.0  # a score must stay below the bonus for having both tags


def listed_in(item: Features, settings: Settings) -> set[str]:
    """The contexts in whose lists it may appear."""
    held = settings.contexts_of(item.contexts)
    return {name for name in held if not any(broken_rules(item, name, settings))}


def broken_rules(item: Features, context: str, settings: Settings) -> Iterator[tuple[FilterRule, str]]:
    """The rules that keep it out of the context's lists, each with the name that does it."""
    rules = settings.contexts[context].rules
    if context in item.too_old_for:  # which may outlast the rule, until the item's turn comes
        yield "max_age_days", ""
    if item.type and item.type in rules.not_types:
        yield "not_types", item.type
    for name in rules.not_categories:
        if name in item.categories:
            yield "not_categories", name
    for name in rules.not_labels:
        if name in item.labels:
            yield "not_labels", name


def factor_of(item: Features, rules: RuleSettings) -> float:
    """On its score in any list."""
    factor = 1.0
    for boosts, names in ((rules.boost_labels, item.labels), (rules.boost_categories, item.categories)):
        for name in names if boosts else ():
            factor *= boosts.get(name, 1.0)
    return min(max(factor, 1 / _MOST_BOOST), _MOST_BOOST)


def boost_of(item: Features, context: ContextSettings) -> float:
    """What turns a similarity into its score as a candidate."""
    preference = context.type_preference.get(item.type, 0.5) if item.type else 0.5
    return min(context.content_weight * (1 + preference) / 2 * factor_of(item, context.rules), _MOST_BOOST)
