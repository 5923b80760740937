"""The lists that pages show, and who may have them. Those of a public context need no key."""

from collections.abc import Callable
from typing import TypeVar

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from schemas import limits
from schemas.errors import SeealsoError
from schemas.queries import (
    Draft,
    DraftQuery,
    FeedQuery,
    ListQuery,
    PageQuery,
    SearchQuery,
    SimilarQuery,
    TrendingQuery,
)
from streams.pixel.identity import may_speak_for
from streams.server.batching import Batcher
from streams.server.direct import Handler, Handlers
from streams.server.errors import UnauthorizedError
from streams.server.guard import DRAFT_ROUTE, caller_of
from streams.server.parameters import json_as, query_of
from streams.server.routes.bodies import read_json
from streams.service.lists import Trust
from streams.service.operations import Service

_Query = TypeVar("_Query", bound=ListQuery)

# A takedown waits this long for a cache. A caller with a key must not get a visitor's answer from it.
_SHARED = [(b"cache-control", b"public, max-age=5"), (b"vary", b"Authorization")]
_PRIVATE = [(b"cache-control", b"private, no-store")]


def list_handlers(service: Service, has_peers: bool) -> Handlers:
    lists = service.lists
    public = {name for name, context in service.settings().contexts.items() if context.public}

    def trust_in(request: Request, query: ListQuery | PageQuery) -> Trust:
        if caller := caller_of(request.scope):
            return "full" if caller.role == "admin" else "read"
        if query.context not in public:  # one answer for both, or a visitor could guess private names
            raise UnauthorizedError("context: is unknown or not public")
        # The pixel drops a badly signed reader's hits in silence, so a page's request is where that shows.
        is_signed_page = isinstance(query, PageQuery) and query.reader and query.signature is not None
        if (query.reads_history or is_signed_page) and not may_speak_for(query.reader or "", query.signature):
            raise UnauthorizedError("signature: is not that of the reader under SEEALSO_SIGNING_KEY")
        return "visitor"

    def rank(asked: list[tuple[FeedQuery, Trust]]) -> list[bytes | SeealsoError]:
        return lists.feeds([query for query, _ in asked], [trust for _, trust in asked])

    feeds = Batcher[tuple[FeedQuery, Trust], bytes]("feeds", rank)

    async def similar(request: Request) -> Response:
        trust = trust_in(request, query := query_of(request, SimilarQuery))
        answer = lists.similar_at_once(query, trust) or await run_in_threadpool(lists.similar, query, trust)
        return _reply(answer, is_shared=trust == "visitor" and query.reader is None)

    def in_a_thread(kind: type[_Query], make: Callable[[_Query], bytes]) -> Handler:
        async def handler(request: Request) -> Response:
            trust = trust_in(request, query := query_of(request, kind))
            answer = await run_in_threadpool(make, query)
            return _reply(answer, is_shared=trust == "visitor" and query.reader is None)

        return handler

    async def feed(request: Request) -> Response:
        query = query_of(request, FeedQuery)
        asked = query, trust_in(request, query)
        if not has_peers:
            return _reply(await feeds.do(asked))
        [answer] = await run_in_threadpool(rank, [asked])  # a silent worker must not hold up others' readers
        if isinstance(answer, SeealsoError):
            raise answer
        return _reply(answer)

    async def page(request: Request) -> Response:
        query = json_as(PageQuery, await read_json(request, limits.PAGE_QUERY_BYTES, "a request for a page"))
        return _reply(await run_in_threadpool(lists.page, query, trust_in(request, query)))

    async def draft(request: Request) -> Response:
        query, body = query_of(request, DraftQuery), await read_json(request, limits.DRAFT_BYTES, "a draft")
        found = await run_in_threadpool(lambda: lists.draft(query, json_as(Draft, body)))
        return _reply(found.model_dump_json().encode())

    return {
        ("GET", "/similar"): similar,
        ("GET", "/feed"): feed,
        ("GET", "/trending"): in_a_thread(TrendingQuery, lists.trending),
        ("GET", "/search"): in_a_thread(SearchQuery, lists.search),
        ("POST", "/page"): page,
        DRAFT_ROUTE: draft,
    }


def _reply(answer: bytes, is_shared: bool = False) -> Response:
    reply = Response(answer, media_type="application/json")
    reply.raw_headers += _SHARED if is_shared else _PRIVATE
    return reply
