"""Keeping each visible item's search terms in the store, so that a restart need not read its text."""

from collections.abc import Iterator

from recsys_core.catalogue.features import digest
from recsys_core.catalogue.record import Record
from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.search.terms import ItemTerms, searchable, terms_of
from recsys_core.store.tables import Transaction

_COMMITTED_AT_ONCE = 1_000


def changed_terms(catalogue: LiveCatalogue, id: str, record: Record) -> ItemTerms | None:
    """None if the stored ones still hold."""
    item, old = searchable(record, catalogue.settings), catalogue.store.search_terms.get(id)
    return None if old and old.source == digest(item) else terms_of(item)


def load_search_terms(catalogue: LiveCatalogue, transaction: Transaction) -> None:
    catalogue.search.load(_all_terms(catalogue, transaction))
    transaction.commit()


def _all_terms(catalogue: LiveCatalogue, transaction: Transaction) -> Iterator[tuple[int, ItemTerms]]:
    store, left = catalogue.store, catalogue.index.rows.copy()
    for id, terms in store.search_terms.items():
        yield left.pop(id), terms
    for id, row in left.items():  # from a release that had no search
        terms = store.search_terms[id] = terms_of(searchable(store.records[id], catalogue.settings))
        yield row, terms
        if len(transaction.changes) >= _COMMITTED_AT_ONCE:
            transaction.commit()
