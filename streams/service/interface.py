"""What commands and routes can ask for."""

from collections.abc import Iterator
from typing import Protocol

from msgspec import Struct

from recsys_core.store.entries import Envelope
from schemas.queries import ExplainQuery, FeedQuery, ReportQuery, SimilarQuery, TrendingQuery
from schemas.reports import Report, ReportName
from schemas.results import (
    AnyEvent,
    Dossier,
    Explanation,
    Feed,
    Holding,
    ImportReceipt,
    ItemDetails,
    ModelVersions,
    Page,
    RejectedEvent,
    Status,
    StoredFeed,
    StoredList,
    Training,
    Verdict,
)
from schemas.settings import Settings


class ImportPart(Struct, frozen=True):
    envelopes: list[Envelope]
    more: bool  # whether another part follows


class Service(Protocol):
    has_server: bool
    """Whether a server does the work. If not, it waits for `let_work`."""

    def import_part(self, part: ImportPart) -> ImportReceipt: ...

    def holdings(self, source: str) -> Iterator[Holding]: ...

    def settings(self) -> Settings: ...

    def let_work(self, seconds: float) -> None:
        """Give the stages up to that much time."""

    def similar(self, query: SimilarQuery) -> Page: ...

    def explain(self, query: ExplainQuery) -> Explanation: ...

    def item(self, id: str) -> ItemDetails: ...

    def report(self, name: ReportName, query: ReportQuery) -> Report: ...

    def export(self, context: str) -> Iterator[StoredList]: ...

    def feed(self, query: FeedQuery) -> Feed: ...

    def trending(self, query: TrendingQuery) -> Page: ...

    def export_feeds(self, context: str) -> Iterator[StoredFeed]: ...

    def export_events(self) -> Iterator[AnyEvent]: ...

    def snapshot(self) -> str:
        """Make a backup inside the data folder, and return its name there."""

    def reader(self, id: str) -> Dossier: ...

    def train(self) -> Training: ...

    def evaluate(self) -> Training: ...

    def models(self, use: int | None = None) -> ModelVersions:
        """List the versions, after switching to one if it is given."""

    def verify(self, everything: bool) -> Verdict: ...

    def rejected(self, limit: int | None) -> Iterator[RejectedEvent]: ...

    def forget_rejected(self) -> int: ...

    def status(self) -> Status: ...
