"""The list of the items that match a text."""

from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.queries.filtering import Selection
from recsys_core.queries.listing import Listing, listed, listing_of
from recsys_core.search.ranking import matches
from recsys_core.similarity.ordering import in_order
from schemas.queries import ANY_LANGUAGE


def search(catalogue: LiveCatalogue, text: str, vector: bytes | None, selection: Selection) -> Listing:
    index, context = catalogue.index, selection.context
    eligible = selection.narrowed(index.facet(context, selection.filters.language or ANY_LANGUAGE), catalogue)
    rows, scores = matches(catalogue, text, vector, eligible)
    ranking = in_order(
        index, rows, (scores * index.factors[context][rows]).round(6), selection.end, newer_first=True
    )
    return listing_of(catalogue, listed(catalogue, *ranking, selection))
