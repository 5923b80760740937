"""What the store holds of the items that came from an export, a folder or a webhook."""

from collections.abc import Iterator

from recsys_core.pipeline.state import State
from schemas.results import Holding


def holdings(state: State, source: str) -> Iterator[Holding]:
    """Those that are published, scheduled ones too."""
    with state.reading():
        state.commit()
        sources = state.store.sources.items()
    return filter(None, (holding(state, id) for id, name in sources if name == source))


def holding(state: State, id: str) -> Holding | None:
    with state.reading():
        record, source = state.store.records.get(id), state.store.sources.get(id)
    if not (record and record.published and record.reset):
        return None
    fields = record.fields
    return Holding(
        id=id,
        title=fields.title,
        type=fields.type,
        published=record.reset.at,
        source=source,
        date=None if fields.published_at is None else record.date(state.settings.zone),
        language=fields.language,
        contexts=record.contexts(),
        text_length=len(fields.text or ""),
    )
