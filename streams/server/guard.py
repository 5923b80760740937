"""Every route needs the token or a key, unless it is named here."""

import os
import secrets
from collections.abc import Callable, Collection, Mapping

from starlette.types import ASGIApp, Receive, Scope, Send

from schemas.errors import ForbiddenError
from streams.pixel import routes as pixel
from streams.server import roles
from streams.server.errors import ANSWERED, UnauthorizedError, error_reply
from streams.service.keys import TOKEN_HOLDER, Caller

# They decide by the context whom they answer.
LIST_ROUTES = frozenset(
    {("GET", "/similar"), ("GET", "/feed"), ("GET", "/trending"), ("GET", "/search"), ("POST", "/page")}
)
LIST_PATHS = frozenset(path for _, path in LIST_ROUTES)
DRAFT_ROUTE = "POST", "/similar"
OPEN_PATHS = pixel.PATHS | {"/healthz", "/openapi.json", "/seealso.js", "/console"}
# Webhooks have secrets of their own, and the console's scripts hold no data.
_OPEN_FOLDERS = ("/webhooks/", "/console/")


def token_from_environment() -> str:
    return os.environ.get("SEEALSO_TOKEN", "").strip()


def caller_of(scope: Scope) -> Caller | None:
    """Whom the guard let in. None is a visitor."""
    caller: Caller | None = scope["state"].get("caller")
    return caller


class Guard:
    """Refuses a request before its body is read."""

    def __init__(
        self,
        app: ASGIApp,
        tokens: Collection[str],
        secrets_by_path: Mapping[str, str],
        key_holder: Callable[[str], Caller | None] = lambda _: None,
    ) -> None:
        """Each of the secrets is a token for its path alone."""
        self._app, self._key_holder = app, key_holder
        self._tokens = [token.encode() for token in tokens]
        self._tokens_by_path = {path: [*self._tokens, one.encode()] for path, one in secrets_by_path.items()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        try:
            scope.setdefault("state", {})["caller"] = self._admitted(scope)
        except ANSWERED as error:
            app = error_reply(error)
        await app(scope, receive, send)

    def _admitted(self, scope: Scope) -> Caller | None:
        method, path = scope["method"], scope["path"]
        if path.startswith(_OPEN_FOLDERS):
            return None
        if (offered := _bearer(scope)) is None:
            if path in OPEN_PATHS or (path in LIST_PATHS and (method, path) != DRAFT_ROUTE):
                return None
            raise UnauthorizedError
        for token in self._tokens_by_path.get(path, self._tokens):
            if secrets.compare_digest(offered, token):
                return TOKEN_HOLDER
        if not (caller := self._key_holder(offered.decode("latin-1"))):
            raise UnauthorizedError
        if roles.may(caller.role, method, path):
            return caller
        if path in OPEN_PATHS:
            return None
        raise ForbiddenError(f"a key with the role {caller.role} may not {method} {path}")


def _bearer(scope: Scope) -> bytes | None:
    for name, value in scope["headers"]:
        if name == b"authorization":
            scheme, _, given = value.partition(b" ")
            # Another scheme is meant for someone else, such as a proxy that asks for a password.
            return bytes(given.strip()) if scheme.lower() == b"bearer" else None
    return None
