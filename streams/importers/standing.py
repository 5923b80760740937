"""Who may see a post, from the flags that generators and spreadsheets use."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from schemas.errors import excerpt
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
    """A flag that cannot be read raises ValueError."""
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
