"""The last step of every list: its page of entries, and their JSON."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import json

from recsys_core.content.catalogue import AnyCatalogue, Catalogue
from recsys_core.kernels.shapes import Array
from recsys_core.queries.filtering import Selection
from recsys_core.similarity.arrays import Rows
from schemas.results import Entry, Page, Reason, Scored

Listed = list[tuple[str, float]]  # ids with their scores

_MOST_CARDS = 20_000


class Listing(NamedTuple):
    ids: list[str]
    json: bytes  # an array of entries


def listed(catalogue: AnyCatalogue, rows: Rows, scores: Array, selection: Selection) -> Listed:
    """From the first `selection.end` entries, or more."""
    scores = scores.round(6)
    if selection.filters.min_score > 0:  # a pinned item may be below it, and others above
        rows, scores = rows[kept := scores >= selection.filters.min_score], scores[kept]
    page = slice(selection.offset, selection.end)
    return list(zip(catalogue.index.ids[rows[page]].tolist(), scores[page].tolist(), strict=True))


def listing_of(catalogue: AnyCatalogue, entries: Listed, reasons: Sequence[Reason] = ()) -> Listing:
    """A request would spend most of its time on the cards, so a snapshot keeps their JSON."""
    cards = catalogue.cards if isinstance(catalogue, Catalogue) else {}
    if len(cards) > _MOST_CARDS:
        cards.clear()
    parts = []
    for place, (id, score) in enumerate(entries):
        if not (card := cards.get(id)):
            card = cards[id] = catalogue.store.items[id].card().model_dump_json().encode()[1:-1]
        why = b',"why":' + json.encode(vars(reasons[place])) if reasons else b""
        parts.append(b'{"id":%b,"score":%a,%b%b}' % (json.encode(id), score, card, why))
    return Listing([id for id, _ in entries], b"[%b]" % b",".join(parts))


def page_of(catalogue: AnyCatalogue, entries: list[Scored]) -> Page:
    return Page(
        items=[Entry(**dict(entry), **dict(catalogue.store.items[entry.id].card())) for entry in entries]
    )
