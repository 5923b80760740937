"""The events that could not be used."""

from collections.abc import Iterator

from recsys_core.pipeline.state import State
from schemas.results import RejectedEvent
from schemas.times import rfc3339


def rejected(state: State, limit: int | None) -> Iterator[RejectedEvent]:
    """The latest `limit` of them, oldest first."""
    store = state.store
    with state.reading():
        start, end = store.rejects_start.value, store.rejects_end.value
    for number in range(start if limit is None else max(start, end - limit), end):
        with state.reading():
            reject = store.rejects.get(number)
        if reject:
            event = reject.raw.decode(errors="backslashreplace")
            yield RejectedEvent(
                origin=reject.origin, reason=reject.reason, at=rfc3339(reject.at), event=event
            )


def forget_rejected(state: State) -> int:
    store = state.store
    with state.changing():
        numbers = range(store.rejects_start.value, store.rejects_end.value)
        for number in numbers:
            del store.rejects[number]
        store.rejects_start.value = numbers.stop
        state.commit()
    return len(numbers)
