"""What the store holds of the items that came from an export, a folder or a webhook."""

from collections.abc import Iterator

from recsys_core.content.catalogue import Catalogue
from schemas.results import Holding


def holdings(catalogue: Catalogue, source: str) -> Iterator[Holding]:
    """Those that are published, scheduled ones too."""
    sources = catalogue.store.sources.items()
    return filter(None, (holding(catalogue, id) for id, name in sources if name == source))


def holding(catalogue: Catalogue, id: str) -> Holding | None:
    record, source = catalogue.store.records.get(id), catalogue.store.sources.get(id)
    if not (record and record.published and record.reset):
        return None
    fields = record.fields
    return Holding(
        id=id,
        title=fields.title,
        type=fields.type,
        published=record.reset.at,
        source=source,
        date=None if fields.published_at is None else record.date(catalogue.settings.zone),
        language=fields.language,
        contexts=record.contexts(),
        text_length=len(fields.text or ""),
    )
