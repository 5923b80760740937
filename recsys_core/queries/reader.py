"""All that is held on one reader."""

import heapq
import math
from typing import Any

from msgspec.structs import asdict

from recsys_core.feeds.taste import Taste, languages_read
from recsys_core.models.vocabulary import Trait
from recsys_core.pipeline.reader_intake import erased_until
from recsys_core.pipeline.state import State
from recsys_core.queries.rejected import shown
from recsys_core.readers.history import Deed, History, fingerprint, history_of
from recsys_core.readers.observations import Reader, settled
from recsys_core.text.terms import hashed
from schemas.results import Dossier, LatestReaders, Sighting
from schemas.times import rfc3339

_INTERESTS: tuple[Trait, ...] = ("categories", "type", "collections", "language")


def dossier(state: State, id: str) -> Dossier:
    store = state.store
    with state.reading():
        erased, reader = erased_until(state, id), store.readers.get(id) or Reader()
        deeds = [*(store.histories.get(id) or History()).arrived(), *state.readers_due.waiting(id)]
        history, taste = history_of(deeds, erased), Taste(reader, state.index)
        items = {hashed(action.item): action.item for action in history.actions}
        observations = settled(reader.observations, state.audience.now)[["item", "at", "outcome", "weight"]]
        return Dossier(
            reader=id,
            actions=[_plain(action) for action in history.actions],
            profile=_plain(history.choices) if history.choices else None,
            votes=[_plain(vote) for vote in history.votes],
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
                trait: {name: round(share, 4) for name, share in taste.interests(trait).most_common()}
                for trait in _INTERESTS
            },
            languages=sorted(languages_read(reader, state.index)),
            model_key=str(reader.key) if reader.key else None,
            rejected=[shown(store.rejects[number]) for number in state.rejects.of_reader(fingerprint(id))],
            erased_until=rfc3339(erased) if math.isfinite(erased) else None,
        )


def latest(state: State, count: int) -> LatestReaders:
    with state.reading():
        state.commit()
        activities = state.store.activity.items()
    found = heapq.nlargest(count, ((activity.latest, id) for id, activity in activities))
    return LatestReaders(readers=[Sighting(id=id, at=rfc3339(at)) for at, id in found])


def _plain(deed: Deed) -> dict[str, Any]:
    given = {name: value for name, value in asdict(deed).items() if value is not None}
    return given | {"at": rfc3339(deed.at)}
