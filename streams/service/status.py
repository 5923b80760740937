"""What waits anywhere in a worker, and what is wrong."""

from recsys_core.queries import status as stored
from schemas.errors import UnavailableError
from schemas.results import Pending, Share, Status
from schemas.times import rfc3339
from streams.service.worker import Waiting, Worker


def status_of(worker: Worker) -> Status:
    """Idle covers all that the worker and Kafka held when this was called."""
    outages = [health.problem for health in worker.healths if health.problem]
    pending = _pending(worker, outages)
    if not (outages or any(dict(pending).values())):
        # Work also flows back, as when a vote changes an item, and may have passed the first look.
        pending = _pending(worker, outages)
    warnings = [warning for health in worker.healths for warning in health.warnings]
    failures = [
        *(store.damage for store in (worker.database, *worker.deployment.partition_stores())),
        stored.clock_problem(worker.time.readings),
    ]
    catalogue, sharing = worker.catalogue(), worker.content.sharing
    # Asked before the last training is, so that one which has ended is there.
    training_since = worker.trainer.running_since or worker.deployment.training_elsewhere()
    return stored.status(
        catalogue,
        worker.statistics.totals,
        worker.versions,
        problems=[
            *dict.fromkeys(outages),
            *warnings,
            *worker.pixel_drops.problems(),
            *filter(None, failures),
        ],
        idle=not (outages or any(dict(pending).values())),
        pending=pending,
        freshness=worker.content.freshness.summary(),
        share=Share(parts=sorted(sharing.partitions), lexicon=catalogue.store.lexicon_adopted.value.hex())
        if sharing
        else None,
        training_since=rfc3339(training_since) if training_since else None,
        pixel_drops=dict(worker.pixel_drops.by_reason),
    )


def _pending(worker: Worker, outages: list[str]) -> Pending:
    """Each stage is asked before the next, so what moves on meanwhile is found there."""
    found = []
    for probe in worker.probes:
        try:
            found.append(probe())
        except UnavailableError as error:
            found.append(Waiting(outage=str(error)))
    outages += [one.outage for one in found if one.outage]
    events = sum(one.events for one in found) + worker.events_waiting()
    readers = sum(one.readers for one in found) + worker.readers_waiting()
    backlog, deliveries = worker.content.backlog, sum(one.deliveries for one in found)
    if worker.sink:
        try:
            is_behind = not (outages or worker.sink.in_step())
        except UnavailableError as error:
            is_behind = False
            outages.append(str(error))
        deliveries += worker.sink.waiting() or is_behind
    return Pending(
        events=events,
        items=backlog.items,
        lists=backlog.lists,
        vectors=backlog.vectors,
        readers=readers,
        deliveries=deliveries,
    )
