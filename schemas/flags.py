"""Who may see a post, from the flags in events, front matter and tables."""

import re
from collections.abc import Collection, Mapping
from datetime import UTC
from typing import Any, Literal, get_args

from schemas.errors import excerpt
from schemas.spelling import bare_name, fold
from schemas.times import parse_time, unix_time

# `members` and `paid` are contexts, which show nothing until the settings have them.
Standing = Literal["public", "members", "paid", "hidden"]

_YES, _NO = {"true", "yes", "y", "on", "1", "x"}, {"false", "no", "n", "off", "0"}
_NO_VALUE = {"", "none", "null", "~"}
_HIDING_FLAGS = ("draft", "private", "hidden", "unlisted", "headless", "protected")
_SHOWING_FLAGS = ("published", "publish", "public", "visible")
_DATE_FLAGS = ("published", "publish")  # flags to some, and dates to others
_MEMBER_FLAGS = ("membersonly", "members", "paywall", "paywalled", "premium", "subscribersonly")
_STANDING_FIELDS = {*_HIDING_FLAGS, *_SHOWING_FLAGS, *_MEMBER_FLAGS}
_STANDING_FIELDS |= {"paidonly", "status", "visibility", "password", "audience"}
_VISIBILITIES: dict[str, Standing] = {
    "public": "public",
    "visible": "public",
    "true": "public",
    "members": "members",
    "paid": "paid",
    "tiers": "paid",
}
# Substack's. Any other audience, such as `beginners`, is a target group.
_AUDIENCES: dict[str, Standing] = {
    "everyone": "public",
    "only_free": "members",
    "only_subscribers": "members",
    "only_paid": "paid",
    "founding": "paid",
}
_LIVE_STATUSES = {"publish", "published", "public", "live", "active", "online", "visible", "enabled"}
_WAITING_WORDS = {"future", "scheduled"}
_HIDING_WORDS = {
    "draft", "private", "pending", "review", "trash", "trashed", "deleted", "removed", "archive", "archived",
    "unpublish", "unpublished", "unlisted", "hidden", "inactive", "disabled", "offline", "expired",
    "embargo", "embargoed", "spam",
}  # fmt: skip


def flag_name(name: str) -> str | None:
    """`isDraft`, `is_draft`, `_draft` and `Draft` are one flag."""
    plain = bare_name(name.lstrip("_")).removeprefix("is")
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


def _standing_by(flag: str, given: object, dated: bool) -> Standing:
    if flag == "status":
        if (meaning := status_meaning(given)) == "waiting" and not dated:
            raise ValueError("it is scheduled, and has no date")
        return "hidden" if meaning == "hidden" else "public"
    if flag == "audience":
        return audience_meaning(given) or "public"
    value = _single(given)
    said = _said(value)
    if flag == "members" and said not in _YES and (isinstance(given, list | dict) or said.isdigit()):
        return "public"  # a list of people, or their number
    if isinstance(value, list | dict):
        if value:
            raise ValueError("must be a single value")
        return "public"
    if said in _NO_VALUE or (flag in _DATE_FLAGS and _is_a_date(value)):
        return "public"
    if flag == "visibility":
        return _VISIBILITIES.get(said, "hidden")
    if flag == "password":
        return "public" if said == "false" else "hidden"
    if said not in _YES | _NO:
        raise ValueError(f"must be true or false, not {excerpt(said)}")
    if (said in _YES) == (flag in _SHOWING_FLAGS):
        return "public"
    return "paid" if flag == "paidonly" else "members" if flag in _MEMBER_FLAGS else "hidden"


def audience_meaning(audience: object) -> Standing | None:
    return _AUDIENCES.get(_said(_single(audience)))


def status_meaning(status: object) -> Literal["live", "waiting", "hidden"] | None:
    """None for one that says nothing of who may see the post, such as a standard's `Final`."""
    texts = _status_texts(status)
    words = {word for text in texts for word in text.split()}
    denied = words & {"not", "non", "un"} and words & _LIVE_STATUSES
    if denied or words & _HIDING_WORDS or _NO.intersection(texts):
        return "hidden"
    if words & _WAITING_WORDS:
        return "waiting"
    return "live" if (_LIVE_STATUSES | _YES).intersection(texts) else None


def _status_texts(status: object) -> list[str]:
    """`in_review`, `in-review` and `inReview` are `in review`. A list or an object may hold several."""
    if isinstance(status, dict):
        # In {"id": 0, "name": "Live", "draft": false}, the 0 and the false hide nothing.
        said = {flag_name(str(key)): _said(value) for key, value in status.items()}
        if _YES & {*map(said.get, _HIDING_FLAGS)} or _NO & {*map(said.get, _SHOWING_FLAGS)}:
            return ["hidden"]
        status = [value for value in status.values() if _said(value) not in _YES | _NO]
    parts = status if isinstance(status, list) else [status]
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(p)) for p in parts if not isinstance(p, list | dict))
    texts = (" ".join(re.findall(r"[^\W_]+", _said(text))) for text in spaced)
    return [text for text in texts if text not in _NO_VALUE]


def unknown_statuses(fields: Mapping[str, Any]) -> dict[str, bool]:
    """As fields that no event has, so that `seealso status` counts each by its word."""
    statuses = (value for key, value in fields.items() if flag_name(key) == "status")
    unknown = [f"status={text}" for s in statuses if not status_meaning(s) for text in _status_texts(s)]
    audiences = (value for key, value in fields.items() if flag_name(key) == "audience")
    unknown += ["audience (unknown)" for value in audiences if value and not audience_meaning(value)]
    return dict.fromkeys(unknown, True)


def flagged_dates(fields: Mapping[str, Any]) -> dict[str, str]:
    """The dates in `published` and `publish`, as they were written."""
    values = {key: _single(value) for key, value in fields.items() if flag_name(key) in _DATE_FLAGS}
    return {key: str(value).strip() for key, value in values.items() if _is_a_date(value)}


def with_flags_applied(event: Mapping[str, Any]) -> dict[str, Any]:
    """A publish or an edit, with its flags turned into what they mean."""
    plain = {name: value for name, value in event.items() if not flag_name(name)} | unknown_statuses(event)
    is_edit, dates = event["event"] == "edit", flagged_dates(event)
    dated = bool(dates or event.get("published_at"))
    statuses = (status_meaning(value) for name, value in event.items() if flag_name(name) == "status")
    # Rejected, an edit that says "scheduled" would leave the item on show.
    standing = "hidden" if is_edit and not dated and "waiting" in statuses else standing_of(event, dated)
    if dates and standing != "hidden":
        own = {"published_at": event["published_at"]} if event.get("published_at") else {}
        plain["published" if is_edit and not own else "published_at"] = _latest(dates | own)
    return restricted(plain, standing)


def _latest(dates: Mapping[str, Any]) -> Any:
    def seconds(name: str) -> float:
        try:
            return unix_time(parse_time(dates[name]) or 0.0, UTC)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None

    return dates[max(dates, key=seconds)]


def restricted(event: dict[str, Any], standing: Standing) -> dict[str, Any]:
    """A hidden post is unpublished, since an earlier event may have shown it. Its words stay behind."""
    if standing == "hidden":
        return {"event": "unpublish"} | {name: event[name] for name in ("id", "at") if name in event}
    if standing == "public":
        return event
    given = [event[name] for name in ("context", "contexts") if name in event]
    named = {_said(name) for names in given for name in _listed(names)}
    event = {name: value for name, value in event.items() if name not in ("context", "contexts")}
    keeps = event["event"] == "edit" or (not given and "contexts" in _listed(event.get("keep_fields")))
    if keeps and "paid" not in named:  # only the record knows where the item is
        return event | {f"{standing}_only": True}
    return event | {"contexts": behind_the_wall(named, standing)}


def behind_the_wall(contexts: Collection[str], standing: Standing) -> list[str]:
    """Any other context may be public, so a flag leaves only these. It never lowers `paid`."""
    allowed = ("paid",) if standing == "paid" else ("members", "paid")
    return [name for name in allowed if name in contexts] or [standing]


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _single(value: object) -> object:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _said(value: object) -> str:
    """A column of numbers with a gap in it is often saved as 1.0 and 0.0."""
    return re.sub(r"^(\d+)\.0+$", r"\1", fold(str(value)))


def _is_a_date(value: object) -> bool:
    return not isinstance(value, list | dict) and bool(re.search(r"\d{4}", _said(value)))
