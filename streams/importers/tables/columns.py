"""What the header of a table of items or feedback calls its columns."""

import re
from collections import Counter
from collections.abc import Sequence

from schemas.errors import UsageError, excerpt
from schemas.spelling import fold
from streams.importers.tables.sheets import Row

_ITEM_COLUMNS = {
    "id": "post_id|article_id|item_id",
    "title": "post_title|headline",
    "html": "content|body|post_content",
    "url": "link|permalink",
    "image": "image_url|featured_image",
    "language": "lang|locale",
    "type": "post_type",
    "labels": "tag|label|keywords",
    "collections": "series",
    "published_at": "date|post_date|publish_date|published_date|publication_date",
    "status": "post_status|state",
    "password": "post_password",
}
_FEEDBACK_COLUMNS = {
    "reader": "reader_?id|user|user_?id|visitor|visitor_?id",
    "item": "item_?id|article|article_?id|post_?id",
    "action": "event_?type",
    "value": "rating",
    "session": "session_?id",
    "at": "time|timestamp|date|created_at",
}
# These count only where none of the above is there, nor `event`.
_RARER_FEEDBACK_COLUMNS = {
    "action": "(feedback|interaction|behaviou?r|action|activity)_?type|(action|event)_?name",
    "at": "time_stamp|date_?time|event_?time(stamp)?",
}


def columns_named(header: Row, name: str) -> list[str] | None:
    """The events' names for the columns, if this is the header of a table of items or feedback."""
    written = [re.sub(r"[\s-]+", "_", fold(cell)) for cell in header.cells]
    feedback, items = _renamed(written, _FEEDBACK_COLUMNS), _renamed(written, _ITEM_COLUMNS)
    if {"reader", "item"} <= {*feedback}:
        columns = feedback if "event" in feedback else _renamed(feedback, _RARER_FEEDBACK_COLUMNS)
    elif {"id", "url"} & {*items} and {"title", "text", "html", "labels", "tags", "event"} & {*items}:
        columns = items
    else:
        return None
    if twice := [column for column, count in Counter(columns).items() if column and count > 1]:
        raise UsageError(
            f"{name}:{header.number}: two columns mean {excerpt(twice[0])}; rename or remove one"
        )
    return columns


def _renamed(written: Sequence[str], synonyms: dict[str, str]) -> list[str]:
    """A synonym counts only where no column has the name itself."""
    free = {name: pattern for name, pattern in synonyms.items() if name not in written}
    return [next((name for name in free if re.fullmatch(free[name], cell)), cell) for cell in written]
