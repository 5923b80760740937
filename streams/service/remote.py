"""The service of a running server, over HTTP."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import sleep
from typing import Any, TypeVar

import httpx
from msgspec import json, msgpack
from pydantic import BaseModel

from schemas.errors import SeealsoError, UnavailableError, UsageError
from schemas.queries import ExplainQuery, FeedQuery, ReportQuery, SimilarQuery, TrendingQuery
from schemas.reports import REPORT_TYPES, Report, ReportName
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
from streams.service.folder import Address
from streams.service.interface import ImportPart

_Result = TypeVar("_Result", bound=BaseModel)
_ERRORS = {error.http_status: error for error in SeealsoError.__subclasses__()}


class RemoteService:
    has_server = True

    def __init__(self, address: Address) -> None:
        self._client = httpx.Client(
            base_url=address.url,
            headers={"Authorization": f"Bearer {address.secret}"},
            timeout=httpx.Timeout(None, connect=5),  # verify and train may take minutes
            trust_env=False,  # the secret must not travel through a proxy
        )

    def import_part(self, part: ImportPart) -> ImportReceipt:
        return self._ask(ImportReceipt, "POST", "/import", content=msgpack.encode(part))

    def holdings(self, source: str) -> Iterator[Holding]:
        return self._lines(Holding, "/import", {"source": source})

    def settings(self) -> Settings:
        return self._ask(Settings, "GET", "/settings")

    def let_work(self, seconds: float) -> None:
        sleep(seconds)

    def similar(self, query: SimilarQuery) -> Page:
        return self._ask(Page, "GET", "/similar", params=query.model_dump(exclude_none=True))

    def explain(self, query: ExplainQuery) -> Explanation:
        return self._ask(Explanation, "GET", "/explain", params=query.model_dump())

    def item(self, id: str) -> ItemDetails:
        return self._ask(ItemDetails, "GET", "/item", params={"id": id})

    def report(self, name: ReportName, query: ReportQuery) -> Report:
        with self._reply("GET", f"/report/{name}", params=query.model_dump(exclude_none=True)) as reply:
            return REPORT_TYPES[name].model_validate_json(reply.read())

    def export(self, context: str) -> Iterator[StoredList]:
        return self._lines(StoredList, "/export", {"context": context})

    def feed(self, query: FeedQuery) -> Feed:
        return self._ask(Feed, "GET", "/feed", params=query.model_dump(exclude_none=True))

    def trending(self, query: TrendingQuery) -> Page:
        return self._ask(Page, "GET", "/trending", params=query.model_dump(exclude_none=True))

    def export_feeds(self, context: str) -> Iterator[StoredFeed]:
        return self._lines(StoredFeed, "/export", {"context": context, "feeds": True})

    def export_events(self) -> Iterator[AnyEvent]:
        return self._lines(AnyEvent, "/export", {"events": True})

    def snapshot(self) -> str:
        with self._reply("POST", "/snapshot") as reply:
            reply.read()
            return str(reply.json())

    def reader(self, id: str) -> Dossier:
        return self._ask(Dossier, "GET", "/reader", params={"id": id})

    def train(self) -> Training:
        return self._ask(Training, "POST", "/train")

    def evaluate(self) -> Training:
        return self._ask(Training, "POST", "/evaluate")

    def models(self, use: int | None = None) -> ModelVersions:
        if use is None:
            return self._ask(ModelVersions, "GET", "/models")
        return self._ask(ModelVersions, "POST", "/models", params={"use": use})

    def verify(self, everything: bool) -> Verdict:
        return self._ask(Verdict, "GET", "/verify", params={"all": everything})

    def rejected(self, limit: int | None) -> Iterator[RejectedEvent]:
        return self._lines(RejectedEvent, "/rejected", {} if limit is None else {"limit": limit})

    def forget_rejected(self) -> int:
        with self._reply("DELETE", "/rejected") as reply:
            reply.read()
            return int(reply.json()["forgotten"])

    def status(self) -> Status:
        return self._ask(Status, "GET", "/status")

    def close(self) -> None:
        self._client.close()

    def _ask(self, result: type[_Result], method: str, path: str, **request: Any) -> _Result:
        with self._reply(method, path, **request) as reply:
            return result.model_validate_json(reply.read())

    def _lines(self, result: type[_Result], path: str, params: dict[str, Any]) -> Iterator[_Result]:
        with self._reply("GET", path, params=params) as reply:
            rest = b""
            for piece in reply.iter_bytes():  # iter_lines would also split at U+2028 inside a string
                *lines, rest = (rest + piece).split(b"\n")
                for line in lines:
                    if line.startswith(b'{"error":'):
                        raise UnavailableError(json.decode(line)["error"])
                    yield result.model_validate_json(line)

    @contextmanager
    def _reply(self, method: str, path: str, **request: Any) -> Iterator[httpx.Response]:
        try:
            with self._client.stream(method, path, **request) as reply:
                if reply.status_code in _ERRORS and "json" in reply.headers.get("content-type", ""):
                    reply.read()
                    raise _ERRORS[reply.status_code](reply.json()["error"])
                yield reply.raise_for_status()
        except httpx.InvalidURL:
            raise UsageError("the options are too long to send to the server; the limit is 64 KiB") from None
        except httpx.HTTPError as error:
            raise UnavailableError(f"the server on this data folder did not answer: {error}") from error
