"""What each role may do. A route that is not named here is for admins alone."""

import json
from collections.abc import Sequence

from msgspec.structs import replace

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import ForbiddenError
from schemas.keys import Role
from schemas.parsing import BadEventError, event_fields
from streams.service.keys import Caller

# These need no key, and a client that sends its key with every request should not lose them.
_OPEN = {"GET /healthz", "GET /openapi.json", "GET /seealso.js"}
_ANY_KEY = _OPEN | {"GET /whoami"}
_LISTS = {"GET /similar", "GET /feed", "GET /trending", "GET /search", "POST /page"}
_EDITING = {
    "POST /similar",
    "GET /items",
    "GET /item",
    "GET /explain",
    "POST /preview",
    "GET /report/flow",
    "GET /report/views",
    "GET /report/clicks",
    "GET /report/searches",
    "GET /report/links",
    "GET /settings",  # the console needs the contexts and their weights
    "GET /console",
    "POST /events",  # see `checked_events`
}
_ROUTES: dict[Role, set[str]] = {
    "read": _ANY_KEY | _LISTS,
    "ingest": _ANY_KEY | {"POST /events", "POST /webhooks/strapi"},
    "editor": _ANY_KEY | _LISTS | _EDITING,
}


def may(role: Role, method: str, path: str) -> bool:
    """The path is the request's own, such as `/report/flow`."""
    return role == "admin" or f"{'GET' if method == 'HEAD' else method} {path}" in _ROUTES[role]


def checked_events(caller: Caller, envelopes: Sequence[Envelope]) -> list[Envelope]:
    """With the key's name in each curate event. Raises ForbiddenError if an editor sends any other."""
    if caller.name is None:
        return list(envelopes)
    return [_checked(caller, envelope) for envelope in envelopes]


def _checked(caller: Caller, envelope: Envelope) -> Envelope:
    try:
        if envelope.fault:
            raise BadEventError(envelope.fault)
        fields = event_fields(envelope.raw)
    except BadEventError as error:
        found = f"cannot be read ({error})"
    else:
        if fields["event"] == "curate":
            signed = json.dumps(fields | {"by": caller.name}, ensure_ascii=False, separators=(",", ":"))
            return replace(envelope, raw=signed.encode())
        found = f"has the kind {fields['event']}"
    if caller.role in ("ingest", "admin"):
        return envelope
    raise ForbiddenError(
        f"a key with the role {caller.role} may send only curate events, and {envelope.origin} {found}; "
        "no event was taken"
    )
