"""The fields that Hugo's `cascade` hands down. `hugo list` does not show them, and they may hide a page."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatch
from pathlib import Path

from schemas.errors import UsageError
from streams.importers.static.front_matter import Fields, listed, lower_keys, read_page, text_in


def cascade_in(file: Path) -> list[object]:
    try:
        return listed((read_page(file)[0] or {}).get("cascade"))
    except (ValueError, OSError) as error:
        raise UsageError(f"{file}: {error}") from None


def cascaded(rules: Iterable[object], page: Mapping[str, str]) -> Fields:
    """Later rules win. `page` has what a rule's target may ask for."""
    fields: Fields = {}
    for rule in map(lower_keys, rules):
        target = lower_keys(rule.get("target") or rule.get("_target"))
        if all(_fits(value, text_in(target, key).lower()) for key, value in page.items()):
            fields |= lower_keys(rule.get("params")) | rule
    return fields


def _fits(value: str, glob: str) -> bool:
    head, _, rest = glob.partition("{")
    choices, _, tail = rest.partition("}")
    return not glob or any(fnmatch(value, f"{head}{choice}{tail}") for choice in choices.split(","))
