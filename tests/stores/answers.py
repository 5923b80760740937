"""What a user can read from a store."""

from schemas.queries import ReportQuery

READERS = ["reader0", "reader1", "voter0", "erased"]


def answers(site):
    service = site.service
    asked = {
        "events": service.export_events(),
        "lists": (stored for name in site.catalogue.settings.contexts for stored in service.export(name)),
        "items": map(service.item, sorted(site.lists())[::12]),
        "readers": map(service.reader, READERS),
        "rejected": service.rejected(None),
        "models": service.models().versions,
        "reports": (service.report(name, ReportQuery()) for name in ("flow", "clicks", "searches")),
    }
    return {name: [one.model_dump(mode="json") for one in many] for name, many in asked.items()} | {
        "by tags": {id: site.similar(id, by="tags") for id in site.lists()},
        "by readers": {id: site.similar(id, by="readers") for id in site.lists()},
        "trending": [id for id, _ in site.trending()],
        "feeds": {reader: site.feed(reader) for reader in READERS},
    }
