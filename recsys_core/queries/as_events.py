"""The store as events that would make it again."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, get_args

from msgspec.structs import asdict

from recsys_core.catalogue.record import NEVER, Record
from recsys_core.pipeline.state import State
from recsys_core.readers.history import Action, Choices, Vote
from recsys_core.text.vectors import as_vector
from schemas.events import ItemField
from schemas.results import AnyEvent

_KINDS = {Action: "feedback", Choices: "profile", Vote: "tag"}


def as_events(state: State) -> Iterator[AnyEvent]:
    with state.reading():
        state.commit()
        store = state.store
        records, searches, histories = store.records.items(), store.searches.items(), store.histories.items()
        erases = store.erased.items()
    for id, record in records:
        with state.reading():
            source = store.sources.get(id)
        yield from (AnyEvent(event | {"id": id}) for event in _of_record(record, source))
    for _, row in searches:
        fields = asdict(row)
        yield AnyEvent({"event": "search", "at": fields.pop("stamp").at, **fields})
    for reader_hash, at in erases:
        yield AnyEvent(erase_event(reader_hash, at))
    for reader, history in histories:
        for deed in history.deeds():
            yield AnyEvent({"event": _KINDS[type(deed)], "reader": reader, **asdict(deed)})


def erase_event(reader_hash: bytes, at: float) -> dict[str, Any]:
    return {"event": "erase", "reader_hash": reader_hash.hex(), "at": at}


def _of_record(record: Record, source: str | None) -> Iterator[dict[str, Any]]:
    fields = {name: _plain(value) for name, value in asdict(record.fields).items()}
    if record.reset:
        own = {
            name: value for name, value in fields.items() if value is not None and name not in record.edits
        }
        own |= {"imported_from": source} if source and record.published else {}
        if kept := [
            name for name in get_args(ItemField) if record.edits.get(name, record.reset) < record.reset
        ]:
            own["keep_fields"] = kept
        yield {"event": "publish" if record.published else "unpublish", "at": record.reset.at, **own}
    for name, stamp in record.edits.items():
        if stamp != NEVER:
            yield {"event": "edit", "at": stamp.at, name: fields[name]}
    if record.picked:
        yield {"event": "curate", "at": record.picked.at, **asdict(record.picks)}


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return as_vector(value).tolist() if isinstance(value, bytes) else value
