"""What commands and routes can ask for."""

from collections.abc import Iterator
from typing import Protocol

from msgspec import Struct

from recsys_core.store.entries import Envelope
from schemas.queries import ExplainQuery, SimilarQuery
from schemas.results import Explanation, Page, Receipt, RejectedEvent, Status, StoredList, Verdict


class ImportPart(Struct, frozen=True):
    envelopes: list[Envelope]
    more: bool  # whether another part follows


class Service(Protocol):
    has_server: bool
    """Whether a server does the work. If not, it waits for `let_work`."""

    def import_part(self, part: ImportPart) -> Receipt: ...

    def let_work(self, seconds: float) -> None:
        """Give the stages up to that much time."""

    def similar(self, query: SimilarQuery) -> Page: ...

    def explain(self, query: ExplainQuery) -> Explanation: ...

    def export(self, context: str) -> Iterator[StoredList]: ...

    def verify(self, everything: bool) -> Verdict: ...

    def rejected(self, limit: int | None) -> Iterator[RejectedEvent]: ...

    def forget_rejected(self) -> int: ...

    def status(self) -> Status: ...
