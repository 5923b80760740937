"""Feedback without a column for the action counts as views, unless another column seems to name it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from schemas.errors import UsageError, excerpt
from schemas.reader_events import VIEW, Feedback
from schemas.settings import DEFAULT_ACTIONS
from streams.importers.tables.sheets import Row

_OTHER_ACTIONS = DEFAULT_ACTIONS.keys() - {VIEW} | {"dislike", "hide", "skip", "unlike", "downvote"}
_SAMPLE_ROWS = 1_000


def with_actions_checked(
    rows: Iterable[Row], columns: Sequence[str], name: str, notes: set[str]
) -> Iterator[Row]:
    unread = {place: column for place, column in enumerate(columns) if column not in Feedback.model_fields}
    if "action" in columns or not unread:
        return iter(rows)
    event = columns.index("event") if "event" in columns else None

    def checked(row: Row) -> Row:
        if event is None or row.cell(event).lower() in ("", "feedback"):
            for place, column in unread.items():
                if row.cell(place).lower() in _OTHER_ACTIONS:
                    raise UsageError(
                        f"{name}:{row.number}: {excerpt(row.cell(place))} in the column {excerpt(column)} "
                        "looks like an action; name that column action, or add one with that name"
                    )
        return row

    rest = map(checked, rows)
    head = [*islice(rest, _SAMPLE_ROWS)]  # so that it is refused before any row is imported
    if not {"event", "value"} & {*columns}:
        names = ", ".join(map(excerpt, [*unread.values()][:5]))
        notes.add(f"{name} has no column action, so each row counts as a view. Not read: {names}.")
    return chain(head, rest)
