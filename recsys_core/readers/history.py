"""All that one reader has sent, merged so that order and repeats do not matter."""

import math
from collections.abc import Iterable, Sequence
from hashlib import sha256
from operator import attrgetter

from msgspec import Struct

from schemas.reader_events import SEEN, Erase, Feedback, Profile, ReaderEvent, Tag
from schemas.spelling import fold

# Shows are far more frequent than other actions, and must not push those out.
MOST_ACTIONS, MOST_SHOWS, MOST_VOTES = 5_000, 1_000, 5_000


class Action(Struct, frozen=True, array_like=True, tag=0):
    at: float
    item: str
    action: str
    value: float | None = None
    session: str | None = None
    source: str | None = None
    via: str | None = None


class Choices(Struct, frozen=True, array_like=True, tag=1):
    """A reader's profile."""

    at: float
    interests: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()


class Vote(Struct, frozen=True, array_like=True, tag=2):
    at: float
    item: str
    label: str
    vote: int


Deed = Action | Choices | Vote


class History(Struct, frozen=True):
    actions: Sequence[Action] = ()  # oldest first
    choices: Choices | None = None
    votes: Sequence[Vote] = ()

    def deeds(self) -> list[Deed]:
        return [*self.actions, *filter(None, [self.choices]), *self.votes]


def fingerprint(reader: str) -> bytes:
    """Finds what concerns a reader where their id must not be kept."""
    return sha256(reader.encode()).digest()[:16]


def deed_of(event: ReaderEvent, at: float) -> Deed | None:
    match event:
        case Feedback():
            return Action(at, event.item, event.action, event.value, event.session, event.source, event.via)
        case Profile():
            interests, signals = (
                tuple(sorted({*map(fold, names or ())})) for names in (event.interests, event.signals)
            )
            return Choices(at, interests, signals, event.languages or ())
        case Tag():
            return Vote(at, event.item, event.label, event.vote)
        case Erase():
            return None


def history_of(deeds: Iterable[Deed], erased_until: float, kept_from: float) -> History:
    """Deeds come in their order of arrival, which decides between equal times."""
    latest_first = dict.fromkeys(deed for deed in reversed(list(deeds)) if deed.at > erased_until)
    in_order = list(reversed(latest_first))
    in_order.sort(key=attrgetter("at"))
    if not in_order or in_order[-1].at < kept_from:
        return History()
    # A profile and votes last as long as the reader keeps coming.
    actions = [deed for deed in in_order if isinstance(deed, Action) and deed.at >= kept_from]
    profiles = [deed for deed in in_order if isinstance(deed, Choices)]
    votes = {(deed.item, fold(deed.label)): deed for deed in in_order if isinstance(deed, Vote)}
    latest_votes = sorted(votes.values(), key=attrgetter("at"))[-MOST_VOTES:]
    return History(_capped(actions), profiles[-1] if profiles else None, latest_votes)


def shows_kept_from(history: History) -> float:
    """Before this time, the cap may have dropped shows."""
    shows = [action.at for action in history.actions if action.action == SEEN]
    return shows[0] if len(shows) >= _after_a_drop(MOST_SHOWS) else -math.inf


def _after_a_drop(most: int) -> int:
    """A tenth goes at once, since dropping the oldest recounts the whole history."""
    return most * 9 // 10


def _capped(actions: list[Action]) -> list[Action]:
    if len(actions) <= min(MOST_SHOWS, MOST_ACTIONS):
        return actions
    dropped: set[Action] = set()
    for shows, most in ((True, MOST_SHOWS), (False, MOST_ACTIONS)):
        kind = [action for action in actions if (action.action == SEEN) == shows]
        if len(kind) > most:
            dropped.update(kind[: len(kind) - _after_a_drop(most)])
    return [action for action in actions if action not in dropped] if dropped else actions
