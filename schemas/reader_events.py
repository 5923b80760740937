"""The events that tell what readers do."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from schemas.errors import excerpt
from schemas.spelling import Id, Name, Names, RequiredName, fold, main_language
from schemas.times import Time

RATE, SEEN, DISMISS = "rate", "seen", "dismiss"
VIEW, CLICK, FINISH = "view", "click", "finish"
_ANONYMOUS = re.compile(r"anon-[0-9a-fA-F]{32}")


def is_anonymous(reader: str) -> bool:
    return bool(_ANONYMOUS.fullmatch(reader))


def _real_reader(id: str) -> str:
    if id in ("undefined", "null"):
        raise ValueError(f"{excerpt(id)} is what a script sends when it has no id")
    return id


def _languages(tags: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted({main_language(tag) for tag in tags}))


def _from_text(vote: object) -> object:
    """A form or a CSV file has only text."""
    return int(vote) if isinstance(vote, str) and re.fullmatch(r"[+-]?[01]", vote) else vote


ReaderId = Annotated[Id, AfterValidator(_real_reader)]


class _Event(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True, use_attribute_docstrings=True)

    at: Time | None = None
    """When it happened: RFC 3339, a date, or Unix seconds or milliseconds."""


class _ReaderEvent(_Event):
    reader: ReaderId


class Feedback(_ReaderEvent):
    """Something that a reader did with an item."""

    event: Literal["feedback"]
    item: Id
    action: Annotated[RequiredName, AfterValidator(fold)]
    """One of the actions in the settings, such as `view`, `click` or `rate`."""
    value: Annotated[float, Field(allow_inf_nan=False)] | None = None
    """For `rate`, from 1 to 5."""
    session: Name | None = None
    """Names the visit. Without it, a visit ends after 30 quiet minutes."""
    source: Id | None = None
    """The item whose list was clicked."""
    via: Name | None = None
    """The kind of list that was clicked."""

    @model_validator(mode="after")
    def _a_rating_has_a_value(self) -> Self:
        if self.action == RATE and not (self.value is not None and 1 <= self.value <= 5):
            raise ValueError("value: the action rate needs one from 1 to 5")
        return self


class Profile(_ReaderEvent):
    """What a reader has chosen. It replaces their previous profile."""

    event: Literal["profile"]
    interests: Names | None = None
    """Labels or categories."""
    signals: Names | None = None
    """Free tokens, such as `plan:pro`."""
    languages: Annotated[Names, AfterValidator(_languages)] | None = None


class Tag(_ReaderEvent):
    """A reader's vote on an item's label. Their latest one is kept."""

    event: Literal["tag"]
    item: Id
    label: RequiredName
    vote: Annotated[Literal[1, -1, 0], BeforeValidator(_from_text)] = 1
    """0 withdraws a vote."""


class Alias(_ReaderEvent):
    """Moves the history of `was` to `reader`, as when a visitor logs in. Later events of `was` follow."""

    event: Literal["alias"]
    was: ReaderId
    """The id that the reader had before, such as an anonymous one."""

    @model_validator(mode="after")
    def _leads_to_another_reader(self) -> Self:
        if self.was == self.reader:
            raise ValueError("was: must differ from reader")
        if is_anonymous(self.reader) and not is_anonymous(self.was):  # its feed needs no signature
            raise ValueError(
                "reader: is anonymous, so it cannot take the history of a named id; swap it with was"
            )
        return self


class Erase(_Event):
    """Forgets all that the reader did up to `at`, also where it arrives later."""

    event: Literal["erase"]
    reader: ReaderId | None = None
    reader_hash: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{32}$"), AfterValidator(str.lower)] | None = None
    """In place of `reader`: the first 32 hex digits of the id's SHA-256."""

    @model_validator(mode="after")
    def _names_one_reader(self) -> Self:
        if (self.reader is None) == (self.reader_hash is None):
            raise ValueError("reader: an erase needs either this or reader_hash")
        return self


ReaderEvent = Feedback | Profile | Tag | Alias | Erase
READER_EVENTS: dict[str, type[ReaderEvent]] = {
    "feedback": Feedback,
    "profile": Profile,
    "tag": Tag,
    "alias": Alias,
    "erase": Erase,
}
