"""All that is held on one reader."""

import heapq
import math
from collections import Counter
from typing import Any

from msgspec.structs import asdict

from recsys_core.counters.store import Statistics
from recsys_core.feeds.batch import Batch
from recsys_core.feeds.features import SEEDS_OF_NAMES, interest_weights
from recsys_core.models.vocabulary import Trait, names_of
from recsys_core.queries.rejected import shown
from recsys_core.readers.history import Interaction, hash_of
from recsys_core.readers.observations import settled
from recsys_core.readers.store import ReaderFile, ReaderStore
from recsys_core.similarity.index import ContentIndex
from recsys_core.text.terms import hashed
from schemas.results import Dossier, LatestReaders, Sighting
from schemas.times import rfc3339

_INTERESTS: tuple[Trait, ...] = ("categories", "type", "collections", "language")


def dossier(index: ContentIndex, statistics: Statistics, id: str, file: ReaderFile) -> Dossier:
    reader, history, erased, batch = file.reader, file.history, file.erased.until, Batch([file.reader], index)
    rejects = (
        statistics.rejects.get(n) for (_, n), _ in statistics.rejects_by_reader.items_under(hash_of(id))
    )
    items = {hashed(action.item): action.item for action in history.actions}
    observations = settled(reader.observations, statistics.totals.newest_feedback)[
        ["item", "at", "outcome", "weight"]
    ]
    return Dossier(
        reader=id,
        actions=[_plain(action) for action in history.actions],
        profile=_plain(history.choices) if history.choices else None,
        votes=[_plain(vote) for vote in history.votes],
        replaced=[_plain(one) for one in history.replaced],
        aliases=[
            {"at": rfc3339(at), "reader": to, "was": was}
            for at, to, was in sorted(
                [(earlier.at, id, earlier.id) for earlier in file.earlier_ids]
                + [(login.at, login.reader, id) for login in file.aliases.logins]
            )
        ],
        observations=[
            {
                "at": rfc3339(at),
                "item": items[item],
                "outcome": round(outcome, 4),
                "weight": round(weight, 4),
            }
            for item, at, outcome, weight in observations.tolist()
            if item in items
        ],
        interests={
            trait: {name: round(share, 4) for name, share in _interests(index, batch, trait).most_common()}
            for trait in _INTERESTS
        },
        languages=sorted(batch.languages_read()[0]),
        model_key=str(reader.key) if reader.key else None,
        rejected=[shown(reject) for reject in rejects if reject],
        erased_until=rfc3339(erased) if math.isfinite(erased) else None,
    )


def _interests(index: ContentIndex, batch: Batch, trait: Trait) -> Counter[str]:
    """The share of recent reading that each name has."""
    seeds, shares = batch.seeds(SEEDS_OF_NAMES), Counter[str]()
    for row, weight in zip(seeds.rows.tolist(), interest_weights(seeds).tolist(), strict=True):
        shares.update(dict.fromkeys(names_of(index.traits[row], trait), weight))
    return shares


def latest(readers: ReaderStore, count: int) -> LatestReaders:
    found = heapq.nlargest(count, ((reader.latest, reader.id) for _, reader in readers.readers.items()))
    return LatestReaders(readers=[Sighting(id=id, at=rfc3339(at)) for at, id in found])


def _plain(interaction: Interaction) -> dict[str, Any]:
    given = {name: value for name, value in asdict(interaction).items() if value is not None}
    was = given.pop("was")
    return given | {"at": rfc3339(interaction.at)} | ({"was": was[0]} if was else {})
