"""All that commands and routes can ask of a worker."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated

from msgspec import Struct
from pydantic import Field

from recsys_core.catalogue.incoming import Envelope
from recsys_core.counters.rejects import ForgetAll
from recsys_core.queries import (
    as_events,
    blend,
    explain,
    holdings,
    item,
    lookup,
    preview,
    reader,
    rejected,
    similar,
    verify,
)
from recsys_core.reports import clicks, flow, links, searches, views
from recsys_core.search.ranking import query_vector
from schemas.errors import SeealsoError
from schemas.queries import (
    Draft,
    DraftQuery,
    ExplainQuery,
    FeedQuery,
    FeedsExport,
    LookupQuery,
    PageQuery,
    PreviewQuery,
    ReportQuery,
    SearchQuery,
    SimilarBy,
    SimilarQuery,
    TrendingQuery,
)
from schemas.reports import Report, ReportName
from schemas.results import (
    AnyEvent,
    Dossier,
    DraftPage,
    Explanation,
    Feed,
    FrontPage,
    Holding,
    ImportReceipt,
    ItemDetails,
    LatestReaders,
    ModelVersions,
    Page,
    Preview,
    Receipt,
    RejectedEvent,
    Status,
    StoredFeed,
    StoredList,
    Training,
    Verdict,
)
from schemas.settings import Settings
from streams.runtime.topology import CONTENT, COUNTERS, FEEDBACK
from streams.service.backup import make_snapshot
from streams.service.declaring import operation
from streams.service.key_operations import KeyOperations
from streams.service.lists import Lists
from streams.service.status import status_of
from streams.service.submitting import submit_all
from streams.service.worker import Worker

_WAIT_SECONDS = 10


class ImportPart(Struct, frozen=True):
    envelopes: list[Envelope]
    more: bool  # whether another part follows


_SLICE_WITHOUT_A_SERVER = 1.0  # seconds; no live event waits, and each commit copies part of the index


class Service(KeyOperations):
    def __init__(self, worker: Worker, has_server: bool = False) -> None:
        self._worker, self.has_server = worker, has_server  # without one, work waits for `let_work`
        self.lists = Lists(worker)

    def let_work(self, seconds: float) -> None:
        if self.has_server:
            time.sleep(seconds)
        else:
            self._worker.content.slice_seconds = _SLICE_WITHOUT_A_SERVER
            self._worker.catch_up(seconds)

    # Events.

    def submit(self, envelopes: Sequence[Envelope]) -> Receipt:
        """Log the good events and keep the others. Both are durable when this returns."""
        return submit_all(self._worker, [envelopes])[0]

    @operation("POST", "/import", documented=False)
    def import_part(self, part: ImportPart) -> ImportReceipt:
        """Return once it is merged, so that an import never fills the log ahead of live events."""
        content = self._worker.content
        content.upkeep.rebuild.hold(importing=True)
        content.intake.kept_hidden.clear()
        with content.intake.parser.remembering(len(part.envelopes)):
            receipt = self.submit(part.envelopes)
            if self.has_server:
                self._wait_until(self._worker.progress(CONTENT, FEEDBACK).has_merged)
            else:
                while self._worker.content_task.take_in():
                    pass
        content.upkeep.rebuild.hold(importing=part.more)
        return ImportReceipt(**dict(receipt), kept_hidden=list(content.intake.kept_hidden.copy()))

    @operation("GET", "/import", documented=False)
    def holdings(self, source: str) -> Iterator[Holding]:
        return holdings.holdings(self._worker.catalogue(), source)

    def holding(self, id: str) -> Holding | None:
        return holdings.holding(self._worker.catalogue(), id)

    # Lists. Their routes have rules of their own for visitors without the token.

    @operation("GET", "/similar")
    def similar(self, query: SimilarQuery) -> Page:
        """An item's neighbours. A public context needs no key."""
        return Page.model_validate_json(self.lists.similar(query, "full"))

    @operation("POST", "/similar")
    def similar_to_draft(self, query: DraftQuery, draft: Draft) -> DraftPage:
        """The neighbours of an unpublished text. Nothing of it is stored."""
        return self.lists.draft(query, draft)

    @operation("GET", "/feed")
    def feed(self, query: FeedQuery) -> Feed:
        """A reader's list. A public context needs no key for an anonymous or signed reader."""
        (answer,) = self.lists.feeds([query], ["full"])
        if isinstance(answer, SeealsoError):
            raise answer
        return Feed.model_validate_json(answer)

    @operation("GET", "/trending")
    def trending(self, query: TrendingQuery) -> Page:
        """What is read most at present. A public context needs no key."""
        return Page.model_validate_json(self.lists.trending(query))

    @operation("GET", "/search")
    def search(self, query: SearchQuery) -> Page:
        """The items that match, by words and meaning. A public context needs no key."""
        return Page.model_validate_json(self.lists.search(query))

    @operation("POST", "/page")
    def page(self, query: PageQuery) -> FrontPage:
        """Several lists at once, with no item twice. It is open as those lists are."""
        return FrontPage.model_validate_json(self.lists.page(query, "full"))

    # What editors look at.

    @operation("GET", "/items")
    def items(self, query: LookupQuery) -> Page:
        """Find items by id or words, or list the newest."""
        vector = query_vector(self._worker.embedder, self._worker.settings, query.q)
        with self._worker.catalogue().live() as live:
            return lookup.items(live, query, vector)

    @operation("GET", "/item")
    def item(self, id: str) -> ItemDetails:
        """An item's fields, labels, picks and related searches."""
        with self._worker.catalogue().live() as live:
            return item.details(live, self._worker.statistics.store, id)

    @operation("GET", "/explain")
    def explain(self, query: ExplainQuery) -> Explanation:
        """The score of `other` in the list of `id`, signal by signal, and its place or what keeps it out."""
        view = self._worker.view()
        why = explain.explain(view.catalogue, query)
        return why.model_copy(update={"blend": blend.explained(view, query, why.score)})

    @operation("POST", "/preview")
    def preview(self, query: PreviewQuery) -> Preview:
        """The list by content that other weights would give, and the settings for it. Nothing changes."""
        with self._worker.catalogue().live() as live:
            return preview.preview(live, query)

    @operation("GET", "/readers")
    def readers(self) -> LatestReaders:
        """The ten who were last active."""
        with self._worker.deployment.all_readers() as readers:
            return reader.latest(readers, 10)

    @operation("GET", "/reader")
    def reader(self, id: str) -> Dossier:
        """All that is held on a reader."""
        file = self._worker.deployment.file_of(id, with_history=True)
        return reader.dossier(self._worker.catalogue().index, self._worker.statistics.store, id, file)

    @operation("GET", "/report/{name}")
    def report(self, name: ReportName, query: ReportQuery) -> Report:
        if name == "links":
            return links.links(self._worker.catalogue(), query)
        if name == "searches":
            return searches.searches(self._worker.catalogue(), query)
        with self._worker.deployment.all_readers() as readers:
            if name == "views":
                return views.views(self._worker.catalogue(), readers, query)
            return (flow.flow if name == "flow" else clicks.clicks)(self._worker.catalogue(), readers, query)

    # Exports. The route `/export` chooses among them.

    @operation("GET", "/export/lists", documented=False)
    def export(self, context: str, by: SimilarBy = "content") -> Iterator[StoredList]:
        return similar.all_lists(self._worker.view(), context, by)

    @operation("POST", "/export/feeds")
    def export_feeds(self, query: FeedsExport) -> Iterator[StoredFeed]:
        """The feeds of these readers, or of all, as JSON Lines."""
        return self.lists.export_feeds(query)

    @operation("GET", "/export/events", documented=False)
    def export_events(self) -> Iterator[AnyEvent]:
        with self._worker.deployment.all_readers() as readers:
            yield from map(
                AnyEvent,
                as_events.as_events(self._worker.catalogue().store.on(self._worker.database), readers),
            )

    # Models.

    @operation("POST", "/train")
    def train(self) -> Training:
        """Train now, and answer when it is done."""
        return self._worker.trainer.train()

    @operation("POST", "/evaluate")
    def evaluate(self) -> Training:
        """Train and evaluate, and publish nothing."""
        return self._worker.trainer.evaluate()

    @operation("GET", "/models")
    def models(self) -> ModelVersions:
        return ModelVersions(versions=self._worker.versions.all())

    @operation("POST", "/models")
    def use_model(self, use: int) -> ModelVersions:
        """Switch to another version."""
        self._worker.trainer.use(use)
        return self.models()

    # What operators ask for.

    @operation("GET", "/status")
    def status(self) -> Status:
        return status_of(self._worker)

    @operation("GET", "/settings")
    def settings(self) -> Settings:
        return self._worker.settings

    @operation("POST", "/snapshot", documented=False)
    def snapshot(self) -> str:
        """Make a backup inside the data folder, and return its name there."""
        return make_snapshot(self._worker)

    @operation("GET", "/verify")
    def verify(self, all: bool = False) -> Verdict:
        """Compare the stored lists with a plain computation."""
        self._worker.database.check()
        return verify.verify(self._worker.content.at_rest, all)

    @operation("GET", "/rejected")
    def rejected(self, limit: Annotated[int | None, Field(ge=1)] = None) -> Iterator[RejectedEvent]:
        """The latest rejected events, as JSON Lines."""
        self._let_counters_catch_up()
        return rejected.rejected(self._worker.statistics.store, limit)

    @operation("DELETE", "/rejected")
    def forget_rejected(self) -> dict[str, int]:
        self._let_counters_catch_up()
        totals = self._worker.statistics.totals
        self._worker.log.append({COUNTERS: [ForgetAll(totals.next_reject)]})
        self._let_counters_catch_up()
        return {"forgotten": totals.rejects}

    def _let_counters_catch_up(self) -> None:
        """They keep the rejected events, so a caller finds those of its own last request."""
        if self.has_server:
            self._wait_until(self._worker.log.queue(COUNTERS).passed())
        else:
            while self._worker.readers and self._worker.counters_task.take_in():
                pass

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _WAIT_SECONDS
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.005)
