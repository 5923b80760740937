"""Webhooks from Ghost and Strapi. Each has a secret of its own, which can do nothing else."""

import hmac
import logging
import os
import re
from collections.abc import Callable
from functools import cache

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from recsys_core.catalogue.incoming import Envelope
from schemas import limits
from schemas.errors import excerpt
from schemas.results import Receipt
from streams.importers.cms import ghost, strapi
from streams.importers.cms.ghost_site import Sites
from streams.server import roles
from streams.server.routes.bodies import read_events
from streams.server.routes.events import SOME_REJECTED
from streams.service.operations import Service

log = logging.getLogger(__name__)

_GHOST_SIGNATURE = re.compile(r"sha256=([0-9a-f]{64}), ?t=(\d{1,15})", re.ASCII)
_ANY_OBJECT = {
    "requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}
}


def webhook_routes(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/webhooks", responses=SOME_REJECTED)
    sites = Sites(service)

    async def submit(sender: str, events: Callable[[], list[Envelope]], response: Response) -> Receipt:
        try:
            envelopes = await run_in_threadpool(events)
        except (ValueError, KeyError, RecursionError) as error:
            # The sender shows no answer to anyone. The body is not kept: it may hold staff's addresses.
            envelopes = [Envelope(b"", f"{sender} webhook", fault=f"cannot be read: {error}")]
        receipt = await run_in_threadpool(service.submit, envelopes)
        response.status_code = 422 if receipt.rejected else 202
        return receipt

    @routes.post("/ghost", status_code=202, openapi_extra=_ANY_OBJECT)
    async def from_ghost(request: Request, response: Response) -> Receipt:
        """Signed with SEEALSO_GHOST_SECRET. It counts at its signed time, so a replay changes nothing."""
        secret = _secret("SEEALSO_GHOST_SECRET")
        refusal = HTTPException(401, "X-Ghost-Signature is missing, or made with another secret")
        if not (signed := _GHOST_SIGNATURE.fullmatch(request.headers.get("x-ghost-signature", ""))):
            raise refusal
        body = await read_events(request, limits.WEBHOOK_BYTES)
        if not hmac.compare_digest(
            hmac.new(secret, body + signed[2].encode(), "sha256").hexdigest(), signed[1]
        ):
            raise refusal
        sent = int(signed[2]) / 1000
        return await submit("ghost", lambda: ghost.webhook_events(body, sent, sites), response)

    @routes.post("/strapi", status_code=202, openapi_extra=_ANY_OBJECT)
    async def from_strapi(request: Request, response: Response) -> Receipt:
        """With the header `Authorization: Bearer` and an `ingest` key or SEEALSO_STRAPI_SECRET."""
        given = request.headers.get("authorization", "").removeprefix("Bearer ").encode("latin-1")
        if not _has_key(service, given) and not hmac.compare_digest(
            given, _secret("SEEALSO_STRAPI_SECRET", ", or the request has a valid key")
        ):
            raise HTTPException(401, "this needs the header 'Authorization: Bearer <SEEALSO_STRAPI_SECRET>'")
        body = await read_events(request, limits.WEBHOOK_BYTES)

        def events() -> list[Envelope]:
            hook = strapi.read_hook(body)
            if rules := service.settings().strapi.get(hook.model):
                return strapi.hook_events(hook, rules, service.holding)
            if hook.model:
                _mention_once(hook.model)
            return []

        return await submit("strapi", events, response)

    return routes


def _has_key(service: Service, given: bytes) -> bool:
    caller = service.key_holder(given.decode("latin-1"))
    if caller and not roles.may(caller.role, "POST", "/webhooks/strapi"):
        raise HTTPException(403, f"a key with the role {caller.role} may not send events")
    return caller is not None


def _secret(name: str, otherwise: str = "") -> bytes:
    if not (secret := os.environ.get(name, "").strip()):
        raise HTTPException(401, f"this webhook is off until the server has {name}{otherwise}")
    return secret.encode()


@cache
def _mention_once(model: str) -> None:
    log.info("Strapi: ignoring the type %s, which has no [strapi.NAME] section", excerpt(model))
