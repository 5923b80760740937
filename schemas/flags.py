"""Who may see a post, from the flags in events, front matter and tables."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, get_args

from schemas.errors import excerpt
from schemas.spelling import bare_name, fold
from schemas.times import parse_time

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
    plain = bare_name(name).removeprefix("is")
    return plain if plain in _STANDING_FIELDS else None


def standing_of(fields: Mapping[str, Any], dated: bool = True) -> Standing:
    """The strictest flag wins. One that cannot be read raises ValueError, unless another hides the post."""
    found: set[Standing] = set()
    errors = []
    for key, value in fields.items():
        if name := flag_name(key):
            try:
                found.add(_standing_by(name, value, dated))
            except ValueError as error:
                errors.append(f"{key}: {error}")
    if errors and "hidden" not in found:
        raise ValueError(errors[0])
    return max(found, key=get_args(Standing).index, default="public")


def _standing_by(flag: str, value: object, dated: bool) -> Standing:
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    if isinstance(value, list | dict):
        if value and flag != "members":  # which may well be a list of people
            raise ValueError("must be a single value")
        return "public"
    said = fold(str(value))
    if said in _NO_VALUE or (flag == "published" and is_a_date(said)):
        return "public"
    if flag == "status":
        if said in WAITING_STATUSES and not dated:
            raise ValueError("it is scheduled, and has no date")
        return "hidden" if said in _HIDING_STATUSES else "public"
    if flag == "visibility":
        return _VISIBILITIES.get(said, "hidden")
    if flag == "password":
        return "public" if said == "false" else "hidden"
    if said not in _YES | _NO:
        raise ValueError(f"must be true or false, not {excerpt(said)}")
    if (said in _YES) == (flag in _SHOWING_FLAGS):
        return "public"
    return "members" if flag in _MEMBER_FLAGS else "hidden"


def with_flags_applied(event: Mapping[str, Any]) -> dict[str, Any]:
    """A publish or an edit, with its flags turned into what they mean."""
    plain = {name: value for name, value in event.items() if not flag_name(name)}
    is_edit = event["event"] == "edit"
    for name, value in event.items():
        if flag_name(name) == "published" and is_a_date(value) and not is_edit:
            with suppress(ValueError):
                parse_time(value)
                plain["published_at"] = plain.get("published_at") or value
    return restricted(plain, standing_of(event, dated=is_edit or bool(plain.get("published_at"))))


def restricted(event: dict[str, Any], standing: Standing) -> dict[str, Any]:
    """A hidden post is unpublished, since an earlier event may have shown it. Its words stay behind."""
    if standing == "hidden":
        return {"event": "unpublish"} | {name: event[name] for name in ("id", "at") if name in event}
    if standing == "public":
        return event
    event = {name: value for name, value in event.items() if name not in ("context", "contexts")}
    if standing == "members" and event["event"] == "edit":
        return event | {"members_only": True}
    return event | {"contexts": [standing]}


def is_a_date(published: object) -> bool:
    """`published` is a flag to some, and a date to others."""
    return bool(re.search(r"\d{4}", str(published)))
