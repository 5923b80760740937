"""Taking events in: the good ones go to the log, and the others are kept as rejected."""

import time
from collections import defaultdict
from collections.abc import Sequence

from recsys_core.catalogue.incoming import LOCAL_PARTITION, Envelope, Logged, Screen, reject
from schemas.events import ContentEvent, key_of
from schemas.parsing import BadEventError
from schemas.results import Receipt, Refusal
from streams.runtime.topology import CONTENT, COUNTERS, FEEDBACK, Stream
from streams.service.worker import Worker

_Place = tuple[int, int]  # of a request, and of an event in it


def submit_all(worker: Worker, requests: Sequence[Sequence[Envelope]]) -> list[Receipt]:
    """A receipt for each request. All are durable when this returns, by one write for each stream."""
    reasons = dict[_Place, str]()
    good: defaultdict[Stream, dict[_Place, tuple[str, Envelope]]] = defaultdict(dict)
    vector_length = worker.catalogue().store.vector_length.value
    screen = Screen(worker.settings, vector_length=vector_length, parse=worker.content.intake.parser)
    for request, envelopes in enumerate(requests):
        for number, envelope in enumerate(envelopes):
            try:
                event = screen.event_in(envelope)
                stream = CONTENT if isinstance(event, ContentEvent) else FEEDBACK
                good[stream][request, number] = key_of(event), envelope
            except BadEventError as error:
                reasons[request, number] = str(error)
    for stream, keyed in good.items():
        places, refused = list(keyed), worker.inlet.append(stream, list(keyed.values()))
        reasons |= {places[number]: reason for number, reason in refused.items()}

    errors, rejects = [list[Refusal]() for _ in requests], []
    now, first = worker.time.wall(), time.time_ns()  # tells two that are otherwise the same apart
    for offset, ((request, number), reason) in enumerate(sorted(reasons.items()), first):
        envelope = requests[request][number]
        rejects.append(reject(Logged(envelope, now, LOCAL_PARTITION, offset), reason, now))
        errors[request].append(Refusal(origin=envelope.origin, reason=reason))
    if rejects:
        worker.log.append({COUNTERS: rejects})
    return [
        Receipt(accepted=len(envelopes) - len(own), rejected=len(own), errors=own)
        for envelopes, own in zip(requests, errors, strict=True)
    ]
