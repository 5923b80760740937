"""The pages that an item links to."""

from contextlib import suppress
from urllib.parse import urljoin

from recsys_core.catalogue.addresses import Address
from recsys_core.catalogue.record import Fields


def links_of(fields: Fields) -> tuple[Address, ...]:
    """Distinct, in the order written, and without the item itself. There are at most `limits.LINKS`."""
    links = fields.body_links if fields.links is None else fields.links
    if not links:
        return ()
    own = Address.of(fields.url) if fields.url else None
    found: dict[Address, None] = {}
    for link in links:
        with suppress(ValueError):  # such as an unclosed bracket in a host
            is_resolved = link.startswith(("https://", "http://"))
            address = Address.of(link if is_resolved else urljoin(fields.url or "/", link))
            if not (own and address.matches(own)):
                found[address] = None
    return tuple(found)
