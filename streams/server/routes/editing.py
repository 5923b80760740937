"""What editors look at, in the console or through commands."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from schemas.queries import ExplainQuery, ExportQuery, LookupQuery, PreviewQuery, ReportQuery
from schemas.reports import Report, ReportName
from schemas.results import (
    Dossier,
    Explanation,
    ItemDetails,
    LatestReaders,
    Page,
    Preview,
)
from streams.server.routes.bodies import json_lines
from streams.service.local import LocalService


def editing_routes(service: LocalService) -> APIRouter:
    routes = APIRouter()

    @routes.get("/items")
    def items(query: Annotated[LookupQuery, Query()]) -> Page:
        """Find items by id or words, or list the newest."""
        return service.items(query)

    @routes.post("/preview")
    def preview(query: PreviewQuery) -> Preview:
        """An item's ranking under other weights, before pins. It changes nothing."""
        return service.preview(query)

    @routes.get("/readers")
    def readers() -> LatestReaders:
        """The ten who were last active."""
        return service.latest_readers(10)

    @routes.get("/reader")
    def reader(id: str) -> Dossier:
        """All that is held on a reader."""
        return service.reader(id)

    @routes.get("/explain")
    def explain(query: Annotated[ExplainQuery, Query()]) -> Explanation:
        """The score of `other` in the list of `id`, signal by signal."""
        return service.explain(query)

    @routes.get("/item")
    def item(id: str) -> ItemDetails:
        """An item's fields, labels, picks and related searches."""
        return service.item(id)

    @routes.get("/report/{name}")
    def report(name: ReportName, query: Annotated[ReportQuery, Query()]) -> Report:
        return service.report(name, query)

    @routes.get("/export")
    def export(query: Annotated[ExportQuery, Query()]) -> Response:
        """Every list or feed of the context, as JSON Lines; or the whole store as events."""
        if query.events:
            return json_lines(service.export_events())
        return json_lines(
            service.export_feeds(query.context) if query.feeds else service.export(query.context)
        )

    return routes
