"""The service on a store that this process holds."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from recsys_core.pipeline.state import State
from recsys_core.queries import (
    as_events,
    explain,
    feeds,
    holdings,
    item,
    lookup,
    preview,
    reader,
    rejected,
    similar,
    status,
    verify,
)
from recsys_core.reports import clicks, flow, searches
from recsys_core.store.entries import Envelope, Reject
from schemas.errors import UnavailableError
from schemas.events import ContentEvent, key_of
from schemas.queries import (
    ExplainQuery,
    FeedQuery,
    LookupQuery,
    PreviewQuery,
    ReportQuery,
    SimilarQuery,
    TrendingQuery,
)
from schemas.reports import Report, ReportName
from schemas.results import (
    AnyEvent,
    Dossier,
    Explanation,
    Feed,
    Holding,
    ImportReceipt,
    ItemDetails,
    LatestReaders,
    ModelVersions,
    Page,
    Preview,
    Receipt,
    Refusal,
    RejectedEvent,
    Status,
    StoredFeed,
    StoredList,
    Training,
    Verdict,
)
from schemas.settings import Settings
from streams.logs.base import Log
from streams.service.backup import make_snapshot
from streams.service.interface import ImportPart
from streams.service.worker import Worker

_IMPORT_WAIT_SECONDS = 10
_REPORTS: dict[ReportName, Callable[[State, ReportQuery], Report]] = {
    "flow": flow.flow,
    "clicks": clicks.clicks,
    "searches": searches.searches,
}


class LocalService:
    def __init__(self, worker: Worker, has_server: bool = False) -> None:
        self.has_server = has_server
        self._worker, self._state = worker, worker.state

    def submit(self, envelopes: Sequence[Envelope]) -> Receipt:
        """Log the good events and keep the others. Both are durable when this returns."""
        intake = self._worker.intake
        rejects: dict[int, Reject] = {}
        good: defaultdict[Log, list[tuple[int, str]]] = defaultdict(list)
        for position, event in enumerate(intake.screen(envelopes)):
            if isinstance(event, Reject):
                rejects[position] = event
            else:
                log = (
                    self._worker.content_log if isinstance(event, ContentEvent) else self._worker.feedback_log
                )
                good[log].append((position, key_of(event)))
        for log, keyed in good.items():
            for number, reason in log.append([(key, envelopes[position]) for position, key in keyed]).items():
                position, _ = keyed[number]
                rejects[position] = intake.reject(envelopes[position], reason)
        in_order = [rejects[position] for position in sorted(rejects)]
        if in_order:
            intake.keep(in_order)
            self._state.commit(sync=True)
        errors = [Refusal(origin=reject.origin, reason=reject.reason) for reject in in_order]
        return Receipt(accepted=len(envelopes) - len(errors), rejected=len(errors), errors=errors)

    def import_part(self, part: ImportPart) -> ImportReceipt:
        """Return once intake has merged it, so that an import never fills the log ahead of live events."""
        self._worker.upkeep.rebuild.hold(importing=True)
        self._worker.intake.kept_hidden.clear()
        receipt = self.submit(part.envelopes)
        if self.has_server:
            with suppress(UnavailableError):
                ends, deadline = self._worker.progress.ends(), time.monotonic() + _IMPORT_WAIT_SECONDS
                while self._worker.progress.lag(ends) and time.monotonic() < deadline:
                    time.sleep(0.005)
        else:
            self._worker.catch_up(0)
        self._worker.upkeep.rebuild.hold(importing=part.more)
        with self._state.reading():
            return ImportReceipt(**dict(receipt), kept_hidden=list(self._worker.intake.kept_hidden))

    def holdings(self, source: str) -> Iterator[Holding]:
        return holdings.holdings(self._state, source)

    def holding(self, id: str) -> Holding | None:
        return holdings.holding(self._state, id)

    def settings(self) -> Settings:
        return self._state.settings

    def let_work(self, seconds: float) -> None:
        if self.has_server:
            time.sleep(seconds)
        else:
            self._worker.catch_up(seconds)

    def similar(self, query: SimilarQuery, public: bool = False) -> Page:
        return similar.similar(self._state, query, public)

    def explain(self, query: ExplainQuery) -> Explanation:
        return explain.explain(self._state, query)

    def items(self, query: LookupQuery) -> Page:
        return lookup.items(self._state, query)

    def preview(self, query: PreviewQuery) -> Preview:
        return preview.preview(self._state, query)

    def item(self, id: str) -> ItemDetails:
        return item.details(self._state, id)

    def report(self, name: ReportName, query: ReportQuery) -> Report:
        return _REPORTS[name](self._state, query)

    def export(self, context: str) -> Iterator[StoredList]:
        return similar.all_lists(self._state, context)

    def feed(self, query: FeedQuery) -> Feed:
        return feeds.feed(self._state, query)

    def trending(self, query: TrendingQuery) -> Page:
        return feeds.trending(self._state, query)

    def export_feeds(self, context: str) -> Iterator[StoredFeed]:
        return feeds.all_feeds(self._state, context)

    def export_events(self) -> Iterator[AnyEvent]:
        return as_events.as_events(self._state)

    def snapshot(self) -> str:
        return make_snapshot(self._state, self._worker.folder)

    def reader(self, id: str) -> Dossier:
        return reader.dossier(self._state, id)

    def latest_readers(self, count: int) -> LatestReaders:
        return reader.latest(self._state, count)

    def train(self) -> Training:
        return self._worker.trainer.train()

    def evaluate(self) -> Training:
        return self._worker.trainer.evaluate()

    def models(self, use: int | None = None) -> ModelVersions:
        if use is not None:
            self._worker.trainer.use(use)
        return ModelVersions(versions=self._state.versions.all())

    def verify(self, everything: bool) -> Verdict:
        return verify.verify(self._state, everything)

    def rejected(self, limit: int | None) -> Iterator[RejectedEvent]:
        return rejected.rejected(self._state, limit)

    def forget_rejected(self) -> int:
        return rejected.forget_rejected(self._state)

    def status(self) -> Status:
        """Kafka and Redis are asked first, so that idle covers all that they held when this was called."""
        worker, ends, behind = self._worker, {}, 0
        outages = [health.problem for health in worker.healths if health.problem]
        try:
            if not (worker.kafka_health and worker.kafka_health.problem):
                ends = worker.progress.ends()
            if not outages:
                behind = sum(not outlet.in_step() for outlet in worker.outlets)
        except UnavailableError as error:
            outages.append(str(error))
        with self._state.reading():
            self._state.commit()  # turns the changes of a slice under way into marks
            return status.status(
                self._state,
                events=worker.progress.lag(ends or worker.logs[0].ends()),
                deliveries=sum(outlet.waiting() for outlet in worker.outlets) or behind,
                outages=outages,
                warnings=[warning for health in worker.healths for warning in health.warnings]
                + worker.pixel_drops.problems(),
                pixel_drops=dict(worker.pixel_drops.by_reason),
            )
