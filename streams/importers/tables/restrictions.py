"""Columns that are no flags, but seem to say who may see a post. None is ignored in silence."""

import re
from collections.abc import Mapping, Sequence

from schemas.errors import excerpt
from schemas.flags import audience_meaning, flag_name
from schemas.spelling import bare_name, fold

_RESTRICTING = re.compile(
    r"(is|post|content|requires?|required)?"
    r"(access(level|type|tier)?|restrict(ed|ions?)|permissions?|privacy|locked|gated|paid|secret|confidential"
    r"|internal|embargo(ed|until|date)?|visib(ility|leto)|login|(member|subscriber|staff)s?only|membership"
    r"|subscription|passwordprotected|paywall(type|level)|only(paid|members|subscribers))(required|level)?"
)
_OPENING = re.compile(r"(is)?(free|accessibleforfree|openaccess)")
# These may as well name a target group or a rank.
_VAGUE = re.compile(r"(post)?(audiences?|tiers?|plan)")
_RESTRICTED_GROUP = re.compile(r"only|paid|paying|premium|member|subscri|private|internal|staff|patron")
_EVERYONE = {"public", "everyone", "everybody", "anyone", "all", "free", "open", "none", "null", "-"}
_NO = {"false", "no", "n", "off", "0", "0.0"}


class Restrictions:
    def __init__(self, columns: Sequence[str], name: str, notes: set[str]) -> None:
        self._name, self._notes = name, notes
        self._columns = [
            (column, kind)
            for column in columns
            for kind in (_RESTRICTING, _OPENING, _VAGUE)
            if kind.fullmatch(bare_name(column)) and flag_name(column) in (None, "audience")
        ]

    def check(self, cells: Mapping[str, str]) -> None:
        """Raises ValueError for a post that may not be for everyone."""
        for column, kind in self._columns:
            said = fold(cells.get(column, ""))
            if not said or said in _EVERYONE or (flag_name(column) and audience_meaning(said)):
                continue
            if (said in _NO) != (kind is _OPENING):
                continue
            if kind is not _VAGUE or _RESTRICTED_GROUP.search(said):
                raise ValueError(
                    f"{column}: {excerpt(said)} seems to restrict who may see the post; "
                    "say so in a column visibility, as members or paid, and remove this one"
                )
            self._notes.add(
                f"{self._name}: the column {column} hides no post. If it should, use a column visibility."
            )
