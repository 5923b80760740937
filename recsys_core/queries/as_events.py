"""The store as events that would make it again."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any, get_args

from msgspec.structs import asdict

from recsys_core.catalogue.record import NEVER, Record
from recsys_core.content.store import ContentStore
from recsys_core.readers.history import Action, Choices, Vote
from recsys_core.readers.store import ReaderStore
from recsys_core.tags.searches import SearchRow
from recsys_core.text.vectors import as_vector
from schemas.events import ItemField
from schemas.markup import Body

_KINDS = {Action: "feedback", Choices: "profile", Vote: "tag"}


def as_events(store: ContentStore, readers: ReaderStore) -> Iterator[dict[str, Any]]:
    for id, record in store.records.items():
        yield from record_events(id, record, store.sources.get(id))
    for _, row in store.searches.items():
        yield search_event(row)
    for reader_hash, erased in readers.erased.items():
        yield erase_event(reader_hash, erased.until)
    for _, aliases in readers.aliases.items():
        for login in aliases.logins:
            yield {"event": "alias", "reader": login.reader, "was": aliases.id, "at": login.at}
    for reader, history in readers.histories():
        for interaction in history.interactions():
            fields = asdict(interaction)
            # Under the id that sent it, so that an erase of that id still finds it.
            sender = next(iter(fields.pop("was")), reader.id)
            yield {"event": _KINDS[type(interaction)], "reader": sender, **fields}


def record_events(id: str, record: Record, source: str | None) -> list[dict[str, Any]]:
    return [event | {"id": id} for event in _of_record(record, source)]


def search_event(row: SearchRow) -> dict[str, Any]:
    fields = asdict(row)
    return {"event": "search", "at": fields.pop("stamp").at, **fields}


def erase_event(reader_hash: bytes, at: float) -> dict[str, Any]:
    return {"event": "erase", "reader_hash": reader_hash.hex(), "at": at}


def _of_record(record: Record, source: str | None) -> Iterator[dict[str, Any]]:
    fields = {name: _plain(value) for name, value in asdict(record.fields).items()}
    fields["extra"] = record.fields.extra and json.loads(record.fields.extra)
    # Markup with no words leaves `text` as it is. As `links`, these would outlive the next edit of the body.
    del fields["body_links"]
    html = {"html": Body(links=links).markup()} if (links := record.fields.body_links) else {}
    if record.reset:
        own = {
            name: value for name, value in fields.items() if value is not None and name not in record.edits
        }
        own |= {} if "text" in record.edits else html
        own |= {"imported_from": source} if source and record.published else {}
        own |= {"page_digest": record.page_digest} if record.page_digest else {}
        if kept := [
            name for name in get_args(ItemField) if record.edits.get(name, record.reset) < record.reset
        ]:
            own["keep_fields"] = kept
        yield {"event": "publish" if record.published else "unpublish", "at": record.reset.at, **own}
    for name, stamp in record.edits.items():
        if stamp != NEVER:
            yield {"event": "edit", "at": stamp.at, name: fields[name]} | (html if name == "text" else {})
    if record.picked:
        yield {"event": "curate", "at": record.picked.at, **asdict(record.picks)} | (
            {"by": record.picked_by} if record.picked_by else {}
        )


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return as_vector(value).tolist() if isinstance(value, bytes) else value
