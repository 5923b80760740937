"""The events that could not be used."""

from collections.abc import Iterator

from recsys_core.pipeline.state import State
from recsys_core.store.entries import Reject
from schemas.results import RejectedEvent
from schemas.times import rfc3339


def rejected(state: State, limit: int | None) -> Iterator[RejectedEvent]:
    """The latest `limit` of them, oldest first."""
    with state.reading():
        numbers = state.rejects.numbers
    for number in numbers if limit is None else numbers[-limit:]:
        with state.reading():
            reject = state.store.rejects.get(number)
        if reject:
            yield shown(reject)


def shown(reject: Reject) -> RejectedEvent:
    event = reject.raw.decode(errors="backslashreplace")
    return RejectedEvent(origin=reject.origin, reason=reject.reason, at=rfc3339(reject.at), event=event)


def forget_rejected(state: State) -> int:
    with state.changing():
        count = len(state.rejects)
        state.rejects.forget_all()
        state.commit()
    return count
