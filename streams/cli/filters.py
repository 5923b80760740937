"""The options that every list takes."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

from typer import Option

GivenFilters = dict[str, object]


def _repeatable(metavar: str, text: str) -> Any:
    return Annotated[list[str] | None, Option(metavar=metavar, help=text)]


_OPTIONS = {
    "language": Annotated[
        str | None, Option(help="A language tag, or any. By default the item's, the reader's or the site's.")
    ],
    "exclude": _repeatable("ID", "Leave this item out."),
    "type": _repeatable("NAME", "Only items of this type."),
    "category": _repeatable("NAME", "Only items in this category."),
    "label": _repeatable("NAME", "Only items with this label."),
    "author": _repeatable("NAME", "Only items by this author."),
    "not_type": _repeatable("NAME", "No items of this type."),
    "not_category": _repeatable("NAME", "No items in this category."),
    "not_label": _repeatable("NAME", "No items with this label."),
    "max_age_days": Annotated[float | None, Option(help="Only items at most this old.")],
    "min_score": Annotated[float | None, Option(help="Only items with at least this score.")],
}

Asker = Annotated[
    str | None, Option("--reader", help="Who is asking, for --unread and for the arm of a split.")
]
Unread = Annotated[bool, Option("--unread", help="Only items that the reader has not acted on.")]


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Puts those options in the place of the command's parameter `filters`, which gets the given ones."""

    @wraps(command)
    def with_options(**options: object) -> None:
        filters = {name: value for name in _OPTIONS if (value := options.pop(name)) is not None}
        command(**options, filters=filters)

    whole = signature(command)
    own = [one.replace(kind=Parameter.KEYWORD_ONLY) for one in whole.parameters.values()]
    place = list(whole.parameters).index("filters")
    own[place : place + 1] = (
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _OPTIONS.items()
    )
    with_options.__signature__ = whole.replace(parameters=own)  # type: ignore[attr-defined]
    with_options.__annotations__ = {one.name: one.annotation for one in own}
    return with_options
