"""An item's links and its own url as terms, so that they are matched as words are."""

from typing import Literal

from msgspec import Struct

from recsys_core.catalogue.addresses import Address
from recsys_core.catalogue.links import links_of
from recsys_core.catalogue.record import Fields
from recsys_core.text.term_vectors import TermVector
from recsys_core.text.terms import hashed

MOST_CITED = 64  # more links add no prominence

# The lowest bit of a term says which end of a link it is.
End = Literal[0, 1]
LINKS_TO: End = 0
IS_AT: End = 1

# A CMS may give no host. These stand for one in a link that names none, and in a url that has none.
_ANY_HOST, _NO_HOST = "*", "?"
_MARKDOWN = (".md", ".mdx", ".markdown")


class Links(Struct, frozen=True, array_like=True, gc=False):
    outgoing: TermVector = TermVector()  # a term for each page that it links to, weighted by rarity
    ends: TermVector = TermVector()  # the addresses that it links to, and those that it is at
    internal: int = 0  # how many of its links stay on its site

    def counterparts(self, end: End | None = None) -> TermVector:
        """The terms of the items at the other end of its links; with `end`, of one direction only."""
        hashes = self.ends.hashes.tolist()
        return TermVector.present({term ^ 1 for term in hashes if end is None or term & 1 == end})

    def lead_to(self, other: "Links") -> bool:
        return bool(self.counterparts(LINKS_TO).products(other.ends))


def link_terms(fields: Fields, id: str = "") -> Links:
    """`outgoing` is not weighted yet. A Markdown file with no url is linked to by its id."""
    own = Address.of(fields.url) if fields.url else Address("", id) if id.endswith(_MARKDOWN) else None
    host, ends, outgoing, internal = own.host if own else "", set[int](), set[int](), 0
    if own:
        ends.update(_term(IS_AT, name, own.path) for name in ((host, _ANY_HOST) if host else (_NO_HOST,)))
    for link in links_of(fields):
        if link == own:
            continue
        outgoing.add(term := _term(LINKS_TO, link.host or _ANY_HOST, link.path))
        ends.add(term)
        is_internal = link.host in ("", host)
        # With no host to compare, any link may be to this site. But many sites have an /about.
        if is_internal or (not host and "/" in link.path):
            ends.add(_term(LINKS_TO, _NO_HOST, link.path))
        internal += is_internal
    return Links(TermVector.present(outgoing), TermVector.present(ends), internal)


def cited_level(citing: int) -> int:
    """Rounded down to a power of two, so that few new links move an item's scores."""
    return 1 << min(citing, MOST_CITED).bit_length() >> 1


def _term(end: End, host: str, path: str) -> int:
    return hashed(f"{host}/{path}") & ~1 | end
