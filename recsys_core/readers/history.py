"""All that one reader has sent, merged so that order and repeats do not matter."""

import math
from collections.abc import Iterable, Sequence
from hashlib import sha256
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from schemas.reader_events import SEEN, Feedback, Profile, Tag
from schemas.settings import Settings
from schemas.spelling import fold
from schemas.times import DAY

# Shows are far more frequent than other actions, and must not push those out.
MOST_ACTIONS, MOST_SHOWS, MOST_VOTES = 5_000, 1_000, 5_000


class Action(Struct, frozen=True, array_like=True, gc=False, tag=0):
    at: float
    item: str
    action: str
    value: float | None = None
    session: str | None = None
    source: str | None = None
    via: str | None = None
    was: tuple[str, ...] = ()  # the ids that aliases have moved it from, starting with the one that sent it


class Choices(Struct, frozen=True, array_like=True, tag=1):
    """A reader's profile."""

    at: float
    interests: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    was: tuple[str, ...] = ()


class Vote(Struct, frozen=True, array_like=True, tag=2):
    at: float
    item: str
    label: str
    vote: int
    was: tuple[str, ...] = ()


Interaction = Action | Choices | Vote
Arrived = tuple[Interaction, float]  # with the time of its arrival


class Retention(NamedTuple):
    """The earliest times that are still kept."""

    happened_from: float = -math.inf
    arrived_from: float = -math.inf

    def keeps(self, at: float, arrival: float) -> bool:
        return at >= self.happened_from and arrival >= self.arrived_from


def retention_at(settled: float, newest_feedback: float, settings: Settings) -> Retention:
    """One limit follows the newest feedback, as a replay needs. The other holds on a quiet site too."""
    seconds = settings.feedback.retention_days * DAY
    return Retention(min(newest_feedback, settled) - seconds, settled - seconds)


_EVERYTHING = Retention()


class History(Struct, frozen=True):
    actions: Sequence[Action] = ()  # oldest first
    choices: Choices | None = None
    votes: Sequence[Vote] = ()
    arrivals: Sequence[float] = ()  # of the interactions, in their order
    # By a later profile or vote under another of the reader's ids. They count again if that id is erased.
    replaced: Sequence[Choices | Vote] = ()

    def interactions(self) -> list[Interaction]:
        return [*self.actions, *self.replaced, *filter(None, [self.choices]), *self.votes]

    def arrived(self) -> list[Arrived]:
        return list(zip(self.interactions(), self.arrivals, strict=True))


def hash_of(reader: str) -> bytes:
    """Finds what concerns a reader where their id must not be kept."""
    return sha256(reader.encode()).digest()[:16]


def interaction_of(event: Feedback | Profile | Tag, at: float) -> Interaction:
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


def as_sent(interaction: Interaction) -> tuple[object, ...]:
    """Its tag and fields without `was`. Stores hold digests of this, so it must not change."""
    return interaction.__struct_config__.tag, *astuple(interaction)[:-1]


def latest_votes(interactions: Iterable[Interaction]) -> list[Vote]:
    """The last in the list for each item and label."""
    return list({(one.item, fold(one.label)): one for one in interactions if type(one) is Vote}.values())


def history_of(
    arrived: Iterable[Arrived], erased_until: float = -math.inf, retention: Retention = _EVERYTHING
) -> History:
    """Interactions come in their order of arrival, which decides between equal times."""
    # A repeat takes the later place, and keeps the first arrival.
    arrivals = {one: at for one, at in reversed(list(arrived)) if one.at > erased_until}
    in_order = list(reversed(arrivals))
    in_order.sort(key=attrgetter("at"))
    if not (kept := [one for one in in_order if retention.keeps(one.at, arrivals[one])]):
        return History()
    # A profile and votes last as long as the reader keeps coming.
    actions = [one for one in kept if isinstance(one, Action)]
    history = History(_capped(actions))
    if len(actions) < len(in_order):
        history = _with_choices_and_votes(history, in_order)
    return replace(history, arrivals=[arrivals[one] for one in history.interactions()])


def _with_choices_and_votes(history: History, in_order: list[Interaction]) -> History:
    latest: dict[object, Choices | Vote] = {}  # under each of the reader's ids
    for one in in_order:
        if not isinstance(one, Action):
            key = (one.was, one.item, fold(one.label)) if isinstance(one, Vote) else (one.was,)
            latest.pop(key, None)
            latest[key] = one
    profiles = [one for one in latest.values() if isinstance(one, Choices)]
    votes = [one for one in latest.values() if isinstance(one, Vote)][-MOST_VOTES:]
    counted = set(latest_votes(votes))
    return replace(
        history,
        choices=profiles[-1] if profiles else None,
        votes=[vote for vote in votes if vote in counted],
        replaced=[*profiles[:-1], *(vote for vote in votes if vote not in counted)],
    )


def shows_kept_from(history: History) -> float:
    """Before this time, the cap may have dropped shows."""
    shows = [action.at for action in history.actions if action.action == SEEN]
    return shows[0] if len(shows) >= _after_a_drop(MOST_SHOWS) else -math.inf


def is_within_caps(actions: int, shows: int) -> bool:
    """`actions` counts the shows too."""
    return actions - shows <= MOST_ACTIONS and shows <= MOST_SHOWS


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
