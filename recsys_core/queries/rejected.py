"""The events that could not be used."""

from collections.abc import Iterator
from itertools import islice

from recsys_core.catalogue.incoming import Reject
from recsys_core.counters.store import Statistics
from schemas.results import RejectedEvent
from schemas.times import rfc3339


def rejected(statistics: Statistics, limit: int | None) -> Iterator[RejectedEvent]:
    """The latest `limit` of them, oldest first."""
    totals = statistics.totals
    if limit is None or limit >= totals.rejects:
        return (shown(reject) for _, reject in statistics.rejects.items())
    latest_first = filter(None, map(statistics.rejects.get, reversed(range(totals.next_reject))))
    return map(shown, reversed(list(islice(latest_first, limit))))


def shown(reject: Reject) -> RejectedEvent:
    event = reject.raw.decode(errors="backslashreplace")
    return RejectedEvent(origin=reject.origin, reason=reject.reason, at=rfc3339(reject.at), event=event)
