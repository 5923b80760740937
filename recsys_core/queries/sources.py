"""Finding the item that a list is for."""

from recsys_core.catalogue.addresses import Address
from recsys_core.catalogue.features import Item
from recsys_core.content.catalogue import AnyCatalogue, Catalogue
from schemas.errors import UnknownItemError, excerpt


def visible_item(catalogue: AnyCatalogue, id: str) -> Item:
    return catalogue.store.items[catalogue.index.ids[row_of(catalogue, id)]]


def row_of(catalogue: AnyCatalogue, id: str, public_in: str | None = None, tells_why: bool = True) -> int:
    """To the public, only items with a list in that context exist, and nothing tells why one is hidden."""
    if catalogue.index.has_list(id, public_in) if public_in else id in catalogue.index.rows:
        return catalogue.index.rows[id]
    record = catalogue.store.records.get(id) if tells_why and not public_in else None
    cause = record and (
        record.why_hidden(catalogue.clock(), catalogue.settings.zone) or "it is waiting to be indexed"
    )
    raise UnknownItemError(f"unknown item {excerpt(id)}" + (f": {cause}" if cause else ""))


def id_at(catalogue: Catalogue, url: str, context: str, is_public: bool) -> str:
    """Of several with that url, one of the context wins, then the closest, then the newest."""
    address, index, found = Address.of(url), catalogue.index, []
    for id in catalogue.by_path.get(address.path, ()):
        item, is_own = catalogue.store.items.get(id), index.has_list(id, context)
        if (
            item
            and (is_own or not is_public)
            and (its := Address.of(item.display.url or "")).matches(address)
        ):
            found.append((is_own, item.display.url == url, its.host == address.host, item.features.date, id))
    if not found:
        raise UnknownItemError(f"unknown item: none has the url {excerpt(url)}")
    return max(found)[-1]


def title_of(catalogue: Catalogue, id: str | None) -> str | None:
    item = catalogue.store.items.get(id) if id else None
    return item.display.title if item else None
