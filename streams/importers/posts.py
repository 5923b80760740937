"""What all importers of articles share: who may see a post, and the event that follows from it."""

import re
from collections.abc import Mapping
from typing import IO, Any, Literal

from msgspec import json

from recsys_core.store.entries import Envelope
from schemas import limits
from schemas.errors import TooLargeError, excerpt
from schemas.spelling import fold

# `members` and `paid` are contexts, which show nothing until the settings have them.
Standing = Literal["public", "members", "paid", "hidden"]

_YES, _NO = {"true", "yes", "y", "on", "1", "x"}, {"false", "no", "n", "off", "0"}
_NO_VALUE = {"", "none", "null", "~"}
_HIDING_FLAGS = ("draft", "private", "hidden", "unlisted", "headless", "protected")
_SHOWING_FLAGS = ("published", "publish", "public", "visible")
_MEMBER_FLAGS = ("membersonly", "members", "paywall", "paywalled", "premium", "subscribersonly")
_VISIBILITIES: dict[str, Standing] = {
    "public": "public",
    "members": "members",
    "paid": "paid",
    "tiers": "paid",
}
LIVE_STATUSES = {"publish", "published", "public", "live", "active", "online"}
WAITING_STATUSES = {"future", "scheduled"}
_HIDING_STATUSES = {"draft", "auto-draft", "private", "pending", "review", "in review", "trash", "deleted"}
_HIDING_STATUSES |= {"unpublished", "unlisted", "hidden"}
_STANDING_FIELDS = {*_HIDING_FLAGS, *_SHOWING_FLAGS, *_MEMBER_FLAGS, "status", "visibility", "password"}


def flag_name(name: str) -> str | None:
    """`isDraft`, `is_draft` and `Draft` are one flag."""
    plain = re.sub(r"[-_ ]", "", name.lower()).removeprefix("is")
    return plain if plain in _STANDING_FIELDS else None


def standing_of(fields: Mapping[str, Any], dated: bool = True) -> Standing:
    """From the flags that generators and spreadsheets use. One that cannot be read raises ValueError."""
    said = {}
    for key, value in fields.items():
        value = value[0] if isinstance(value, list) and len(value) == 1 else value
        if (name := flag_name(key)) and not isinstance(value, list | dict):
            said[name] = fold(str(value))
        elif name and value and name != "members":  # which may well be a list of people
            raise ValueError(f"{key}: must be a single value")
    if said.get("status") in WAITING_STATUSES and not dated:
        raise ValueError("it is scheduled, and has no date")
    said = {name: value for name, value in said.items() if value not in _NO_VALUE}
    if is_a_date(said.get("published")):
        del said["published"]
    for name in said.keys() - {"status", "visibility", "password"}:
        if said[name] not in _YES | _NO:
            raise ValueError(f"{name}: must be true or false, not {excerpt(said[name])}")
    if (
        any(said.get(name) in _YES for name in _HIDING_FLAGS)
        or any(said.get(name) in _NO for name in _SHOWING_FLAGS)
        or said.get("status") in _HIDING_STATUSES
        or said.get("password", "false") != "false"
    ):
        return "hidden"
    standing = _VISIBILITIES.get(said.get("visibility", "public"), "hidden")
    return (
        "members"
        if standing == "public" and any(said.get(name) in _YES for name in _MEMBER_FLAGS)
        else standing
    )


def is_a_date(published: object) -> bool:
    """`published` is a flag to some, and a date to others."""
    return bool(re.search(r"\d{4}", str(published)))


def post_event(id: object, standing: Standing, fields: Mapping[str, Any]) -> dict[str, Any]:
    """A hidden post is unpublished, since an earlier import may have shown it. Its words stay behind."""
    if standing == "hidden":
        return {"event": "unpublish", "id": id, **({"at": fields["at"]} if fields.get("at") else {})}
    event = {"event": "publish", "id": id, **{name: value for name, value in fields.items() if value}}
    return event if standing == "public" else event | {"contexts": [standing], "context": None}


def enveloped(
    event: Mapping[str, Any], origin: str, source: str | None = None, written: float | None = None
) -> Envelope:
    return Envelope(json.encode(event), origin, written, source=source)


def refused(id: object, origin: str, cause: object, source: str | None = None) -> Envelope:
    """It names the id, so that a sync does not take the post for deleted."""
    return Envelope(json.encode({"id": id}), origin, fault=str(cause), source=source)


def whole_document(file: IO[bytes], name: str) -> bytes:
    content = file.read(limits.DOCUMENT_CHARS + 1)
    if len(content) > limits.DOCUMENT_CHARS:
        raise TooLargeError(
            f"{name}: it may have {limits.DOCUMENT_CHARS // limits.MIB} MiB; export it in parts"
        )
    return content
