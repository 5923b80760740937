"""Which items came from an export or folder."""

from collections.abc import Iterator

from recsys_core.pipeline.state import State
from schemas.results import Holding


def holdings(state: State, source: str) -> Iterator[Holding]:
    """Those that are published, scheduled ones too."""
    with state.reading():
        state.commit()
        sources = state.store.sources.items()
    for id in (id for id, name in sources if name == source):
        with state.reading():
            record = state.store.records[id]
        if record.published and record.reset:
            yield Holding(
                id=id, title=record.fields.title, type=record.fields.type, published=record.reset.at
            )
