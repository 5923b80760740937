"""Comparing the stored lists with lists computed the plain way from the merged records."""

import random
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import get_args

from msgspec.structs import replace

from recsys_core.catalogue.features import (
    Features,
    Item,
    digest,
    display_of,
    features_of,
    text_to_embed,
    wording_of,
)
from recsys_core.catalogue.record import Record
from recsys_core.catalogue.rules import listed_in
from recsys_core.content.catalogue import Catalogue
from recsys_core.similarity import plain
from recsys_core.similarity.lists import ListKind, PackedList
from recsys_core.tags.machine import Lexicon, with_stand_ins
from recsys_core.tags.searches import Searches, SearchRow
from recsys_core.tags.weights import TagWeights
from recsys_core.text.vectors import as_vector
from recsys_core.text.words import count_words
from schemas.errors import UnavailableError
from schemas.results import Verdict
from schemas.settings import Settings

# The plain way scores every pair, so a large catalogue is sampled unless all is asked for.
PAIRS_IN_A_SAMPLE = 500_000
_WAIT_SECONDS = 60


@dataclass(frozen=True)
class _Snapshot:
    now: float
    lexicon: Lexicon
    vector_length: int
    settings: Settings
    records: Iterator[tuple[str, Record]]
    items: Iterator[tuple[str, Item]]
    lists: Iterator[tuple[tuple[ListKind, str, int], PackedList]]
    searches: Iterator[tuple[object, SearchRow]]


def verify(at_rest: Callable[[], Catalogue | None], everything: bool = False) -> Verdict:
    """`at_rest` gives the latest snapshot, unless work waits or is being committed."""
    snapshot = _snapshot(at_rest)
    settings = snapshot.settings
    stored_items, stored_lists = dict(snapshot.items), dict(snapshot.lists)
    ids = {item.row: id for id, item in stored_items.items()}
    expected, faults = _expected_items(snapshot, stored_items, settings)
    listed: dict[str, dict[str, Features]] = {context: {} for context in settings.contexts}
    for id, features in expected.items():
        for context in listed_in(features, settings):
            listed[context][id] = features
    weights = TagWeights(settings.search.weight, Searches(row for _, row in snapshot.searches))
    for number, features in enumerate(expected.values()):
        weights.add(number, features.tags)

    owners = [
        (name, id) for id, item in expected.items() for name in settings.contexts_with_a_list(item.contexts)
    ]
    wanted = {(kind, *owner) for owner in owners for kind in get_args(ListKind)}
    found = {
        (kind, context, ids.get(row, f"row {row}")): packed
        for (kind, context, row), packed in stored_lists.items()
    }
    faults += [
        f"{id!r} has a {kind} list in {context}, where it is not"
        for kind, context, id in found.keys() - wanted
    ]
    faults += [f"{id!r} has no {kind} list in {context}" for kind, context, id in wanted - found.keys()]

    sample = [owner for owner in owners if ("similar", *owner) in found and ("tagged", *owner) in found]
    if not everything and len(sample) * len(expected) > PAIRS_IN_A_SAMPLE:
        sample = random.sample(sample, max(1, PAIRS_IN_A_SAMPLE // len(expected)))
    for context, id in sample:
        among = id, expected[id], listed[context], settings.contexts[context]
        if difference := _difference(
            found["similar", context, id], plain.ranking(*among), ids, settings.top_k
        ):
            faults.append(f"the list of {id!r} in {context} {difference}")
        truth = plain.ranking_by_tags(*among, weights.leading(expected[id].tags))
        if difference := _difference(found["tagged", context, id], truth, ids, settings.tags.top_k):
            faults.append(f"the list by tags of {id!r} in {context} {difference}")
    return Verdict(lists=len(owners), checked=len(sample), faults=sorted(faults))


def _snapshot(at_rest: Callable[[], Catalogue | None]) -> _Snapshot:
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        if catalogue := at_rest():
            now, store = catalogue.clock(), catalogue.store
            tables = store.records.items(), store.items.items(), store.lists.items(), store.searches.items()
            if at_rest() is catalogue:  # so nothing was committed while the scans were opened
                return _Snapshot(now, store.lexicon, store.vector_length.value, catalogue.settings, *tables)
        time.sleep(0.02)
    raise UnavailableError(
        f"lists were being updated for all of {_WAIT_SECONDS} s; verify once status says idle"
    )


def _expected_items(
    snapshot: _Snapshot, stored: Mapping[str, Item], settings: Settings
) -> tuple[dict[str, Features], list[str]]:
    """Features made anew from the records. Only a model's vectors are trusted, if their text is unchanged."""
    expected, faults = {}, []
    for id, record in snapshot.records:
        if record.why_hidden(snapshot.now, settings.zone):
            continue
        if not (item := stored.get(id)):
            faults.append(f"{id!r} is visible but not in the index")
            continue
        wording, text = wording_of(record, settings), text_to_embed(record, settings)
        vector = item.features.vector if text and item.embedded == digest(text) else None
        if settings.embedding.supplied and (supplied := record.fields.embedding):
            vector = supplied if len(as_vector(supplied)) == snapshot.vector_length else None
        counts, rarities = count_words(wording), snapshot.lexicon.rarities
        features = features_of(record, settings, counts, rarities, vector, snapshot.now, id)
        features = replace(features, cited=item.features.cited)
        features = with_stand_ins(features, record, settings, snapshot.lexicon)
        embedded = digest(text) if text else None
        if (features, display_of(record, settings), embedded) != (item.features, item.display, item.embedded):
            faults.append(f"{id!r} is in the index with outdated features")
        expected[id] = item.features if features == item.features else features  # spares a second copy
    faults += [f"{id!r} is in the index but not visible" for id in stored.keys() - expected.keys()]
    for id, cited in plain.cited(expected).items():
        if cited != expected[id].cited:
            faults.append(f"{id!r} is in the index with an outdated count of the links to it")
    return expected, faults


def _difference(packed: PackedList, truth: plain.Ranking, ids: Mapping[int, str], top_k: int) -> str | None:
    rows, points = packed.unpacked()
    stored = [(ids.get(row), score) for row, score in zip(rows.tolist(), points.tolist(), strict=True)]
    # Entries past top_k are checked too: they move up without a new look.
    wanted = truth if packed.complete else truth[: max(top_k, len(stored))]
    for place, (found, right) in enumerate(zip_longest(stored, wanted), 1):
        if found != right:
            return f"has {_entry(found)} at place {place}, and should have {_entry(right)}"
    return None


def _entry(entry: tuple[str | None, int] | None) -> str:
    return f"{entry[0]!r} ({entry[1] % plain.BOTH_TAGS / plain.POINTS:.6f})" if entry else "nothing"
