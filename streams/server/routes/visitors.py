"""The lists that pages show. Those of a public context need no token."""

from collections.abc import Callable
from typing import Any

from fastapi import Response
from fastapi.responses import JSONResponse

from schemas.queries import FeedQuery, SimilarQuery, TrendingQuery
from schemas.results import Page
from streams.pixel.identity import may_speak_for
from streams.server.guard import unauthorized
from streams.service.operations import Service


def rules_for_visitors(service: Service) -> dict[str, Callable[..., Any]]:
    """What answers in place of each operation. The guard lets a visitor reach no other."""
    public = {name for name, context in service.settings().contexts.items() if context.public}

    def similar(query: SimilarQuery) -> Page | Response:
        return (
            Response(service.lists.similar(query, "visitor"), media_type="application/json")
            if query.context in public
            else unauthorized()
        )

    def feed(query: FeedQuery) -> Response:
        if query.context not in public or not may_speak_for(query.reader, query.signature):
            return unauthorized()
        without_reasons = service.feed(query).model_dump(exclude={"items": {"__all__": {"why"}}})
        return JSONResponse(without_reasons, headers={"Cache-Control": "private, no-store"})

    def trending(query: TrendingQuery) -> Page | Response:
        return service.trending(query) if query.context in public else unauthorized()

    return {"similar": similar, "feed": feed, "trending": trending}
