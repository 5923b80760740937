"""Every route needs the token, unless it is named here."""

import os
import secrets
from collections.abc import Collection, Mapping

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from streams.pixel import routes as pixel

LIST_PATHS = frozenset({"/similar", "/feed", "/trending"})  # they decide by the context
_OPEN_PATHS = pixel.PATHS | LIST_PATHS | {"/healthz", "/seealso.js", "/console"}
# Webhooks have secrets of their own, and the console's scripts hold no data.
_OPEN_FOLDERS = ("/webhooks/", "/console/")


def token_from_environment() -> str:
    return os.environ.get("SEEALSO_TOKEN", "").strip()


def unauthorized() -> JSONResponse:
    message = "this needs the header 'Authorization: Bearer <token>', with the server's token"
    return JSONResponse({"error": message}, 401, {"WWW-Authenticate": "Bearer"})


class TokenGuard:
    """Refuses a request before its body is read, and tells routes in `request.state.trusted` who asks."""

    def __init__(self, app: ASGIApp, tokens: Collection[str], secrets_by_path: Mapping[str, str]) -> None:
        """Each of the secrets is a token for its path alone."""
        self._app, self._tokens, self._secrets = app, tokens, secrets_by_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        # Another scheme is meant for someone else, such as a proxy that asks for a password.
        offered = given.strip().encode("latin-1") if scheme.lower() == "bearer" else None
        tokens = [*self._tokens, *filter(None, [self._secrets.get(scope["path"])])]
        trusted = offered is not None and any(
            secrets.compare_digest(offered, token.encode()) for token in tokens
        )
        scope.setdefault("state", {})["trusted"] = trusted
        allowed = (
            trusted
            or (offered is None and scope["path"] in _OPEN_PATHS)
            or scope["path"].startswith(_OPEN_FOLDERS)
        )
        await (self._app if allowed else unauthorized())(scope, receive, send)
