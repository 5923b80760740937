"""What a context's rules and preferences mean for one item."""

from recsys_core.catalogue.features import Features
from schemas.settings import ContextSettings, RuleSettings, Settings

_MOST_BOOST = 1_000.0  # a score must stay below the bonus for having both tags


def listed_in(item: Features, settings: Settings) -> set[str]:
    """The contexts in whose lists it may appear."""
    held = settings.contexts_of(item.contexts).difference(item.too_old_for)
    return {name for name in held if not _is_kept_out(item, settings.contexts[name].rules)}


def _is_kept_out(item: Features, rules: RuleSettings) -> bool:
    return (
        item.type in rules.not_types
        or any(name in item.categories for name in rules.not_categories)
        or any(name in item.labels for name in rules.not_labels)
    )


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
