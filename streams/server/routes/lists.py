"""The lists that pages show. Those of a public context need no token."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse

from schemas.queries import FeedQuery, SimilarQuery, TrendingQuery
from schemas.results import (
    Feed,
    Page,
)
from streams.pixel.identity import may_speak_for
from streams.server.guard import unauthorized
from streams.service.local import LocalService


def list_routes(service: LocalService) -> APIRouter:
    routes = APIRouter()
    public_contexts = {name for name, context in service.settings().contexts.items() if context.public}

    @routes.get("/similar", response_model=Page)
    def similar(request: Request, query: Annotated[SimilarQuery, Query()]) -> Page | Response:
        """An item's neighbours. A public context needs no token."""
        if not request.state.trusted and query.context not in public_contexts:
            return unauthorized()
        return service.similar(query, public=not request.state.trusted)

    @routes.get("/feed", response_model=Feed)
    def feed(request: Request, query: Annotated[FeedQuery, Query()]) -> Feed | Response:
        """A reader's list. A public context needs no token for an anonymous or signed reader."""
        if request.state.trusted:
            return service.feed(query)
        if query.context not in public_contexts or not may_speak_for(query.reader, query.signature):
            return unauthorized()
        public = service.feed(query).model_dump(exclude={"items": {"__all__": {"why"}}})
        return JSONResponse(public, headers={"Cache-Control": "private, no-store"})

    @routes.get("/trending", response_model=Page)
    def trending(request: Request, query: Annotated[TrendingQuery, Query()]) -> Page | Response:
        """What is read most at present. A public context needs no token."""
        if not request.state.trusted and query.context not in public_contexts:
            return unauthorized()
        return service.trending(query)

    return routes
