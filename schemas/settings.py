"""The contents of seealso.toml."""

import re
import tomllib
from functools import cached_property
from hashlib import sha256
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    IPvAnyNetwork,
    ValidationError,
    field_validator,
    model_validator,
)

from schemas import limits
from schemas.errors import UsageError, describe, excerpt
from schemas.spelling import fold, main_language

DEFAULT_CONTEXT = "default"
NO_MODEL = "none"

# Signals are added up in this order everywhere, so that every computation rounds alike.
Signal = Literal[
    "mime", "language", "type", "categories", "labels", "collections", "date", "keywords", "semantic",
    "title", "links", "length",
]  # fmt: skip
SIGNALS: tuple[Signal, ...] = get_args(Signal)

# docs/scoring.md gives the reasons for these.
DEFAULT_WEIGHTS: dict[Signal, float] = {
    "keywords": 0.44,
    "title": 0.2,
    "links": 0.18,
    "semantic": 0.095,
    "date": 0.028,
    "length": 0.02,
    "collections": 0.013,
    "categories": 0.006,
    "labels": 0.006,
    "language": 0.006,
    "type": 0.003,
    "mime": 0.003,
}
# Stores and models from before format 4 were made under these.
EARLIER_DEFAULT_WEIGHTS: dict[Signal, float] = {
    "keywords": 0.7, "semantic": 0.18, "date": 0.035, "categories": 0.035, "collections": 0.02,
    "labels": 0.01, "language": 0.01, "type": 0.005, "mime": 0.005,
}  # fmt: skip

_LanguageTag = Annotated[str, AfterValidator(main_language)]
_ContextName = Annotated[str, Field(pattern=r"^[a-z0-9_-]+$")]
_Address = Annotated[str, Field(pattern=r"^https?://[^\s/?#]+[^\s?#]*$")]


def _some_weight(weights: dict[Signal, float]) -> dict[Signal, float]:
    if not any(weights.values()):
        raise ValueError("at least one signal needs a weight above 0")
    return weights


Weights = Annotated[dict[Signal, Annotated[float, Field(ge=0, le=1e9)]], AfterValidator(_some_weight)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class EmbeddingSettings(_Section):
    model: str = Field("Xenova/all-MiniLM-L6-v2", min_length=1)
    languages: list[_LanguageTag] = ["en"]

    @property
    def supplied(self) -> bool:
        """Whether vectors come with the events instead of from a model."""
        return self.model == NO_MODEL


_FoldedNames = Annotated[list[Annotated[str, AfterValidator(fold)]], Field(max_length=limits.NAMES)]
_Boosts = dict[Annotated[str, AfterValidator(fold)], Annotated[float, Field(gt=0, le=100)]]


FilterRule = Literal["max_age_days", "not_types", "not_categories", "not_labels"]


class RuleSettings(_Section):
    """Filters and boosts that hold for every list of a context."""

    max_age_days: float | None = Field(None, gt=0, le=1e6)
    not_types: _FoldedNames = []
    not_categories: _FoldedNames = []
    not_labels: _FoldedNames = []
    min_score: float = Field(0.0, ge=0)
    boost_labels: _Boosts = {}
    boost_categories: _Boosts = {}


class ContextSettings(_Section):
    public: bool = False
    includes: list[str] = []
    teasers: list[str] = []
    rules: RuleSettings = RuleSettings()
    content_weight: float = Field(1.0, ge=0, le=1000)
    readers_weight: float = Field(4.0, ge=0, le=1000)
    date_scale_days: float = Field(730.0, gt=0)
    type_preference: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    weights: Weights = DEFAULT_WEIGHTS
    max_per_collection: int = Field(0, ge=0)
    use_model: bool = True

    @field_validator("type_preference")
    @classmethod
    def _fold_types(cls, preferences: dict[str, float]) -> dict[str, float]:
        return {fold(name): preference for name, preference in preferences.items()}

    @cached_property
    def shares(self) -> dict[Signal, float]:
        """Every signal's weight divided by the sum of them all."""
        weights = {signal: self.weights.get(signal, 0.0) for signal in SIGNALS}
        total = sum(weights.values())
        return {signal: weight / total for signal, weight in weights.items()}


class ActionRule(_Section):
    outcome: float = Field(0.0, ge=0, le=1)
    weight: float = Field(1.0, ge=0, le=1000)


DEFAULT_ACTIONS = {
    "seen": ActionRule(outcome=0, weight=0.1),
    "view": ActionRule(outcome=0.5, weight=0.25),
    **dict.fromkeys(("click", "like", "bookmark", "comment", "follow", "share"), ActionRule(outcome=0.75)),
    "finish": ActionRule(outcome=1, weight=2),
    "rate": ActionRule(weight=5),  # its outcome comes from its value
    "dismiss": ActionRule(outcome=0, weight=5),
}


class FeedbackSettings(_Section):
    retention_days: float = Field(365.0, gt=0)
    actions: dict[Annotated[str, AfterValidator(fold)], ActionRule] = DEFAULT_ACTIONS

    @field_validator("actions")
    @classmethod
    def _over_the_defaults(cls, actions: dict[str, ActionRule]) -> dict[str, ActionRule]:
        return DEFAULT_ACTIONS | {
            name: DEFAULT_ACTIONS.get(name, rule).model_copy(update=rule.model_dump(exclude_unset=True))
            for name, rule in actions.items()
        }


_LOOPBACK_AND_PRIVATE = ("127.0.0.0/8", "::1", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7")


class PixelSettings(_Section):
    trusted_proxies: list[IPvAnyNetwork] = [ip_network(network) for network in _LOOPBACK_AND_PRIVATE]
    # Each is a cap per day.
    events_per_reader: int = Field(2_000, ge=1)
    events_per_address: int = Field(20_000, ge=1)
    readers_per_address: int = Field(200, ge=1)
    visits_per_reader_and_item: int = Field(2, ge=1)
    visits_per_address_and_item: int = Field(5, ge=1)
    voters_per_address_and_item: int = Field(1, ge=1)


class TrainSettings(_Section):
    every_minutes: float = Field(60.0, ge=0)
    dimensions: int = Field(64, ge=1, le=1024)


HalfLifeHours = Annotated[float, Field(ge=0.25, le=1440)]


class TrendingSettings(_Section):
    half_life_hours: HalfLifeHours = 4.0


class SearchSettings(_Section):
    weight: float = Field(0.75, ge=0, le=1)


class TagSettings(_Section):
    votes: int = Field(3, ge=1)
    anonymous_votes: bool = False
    top_k: int = Field(3, ge=1, le=limits.PAGE_SIZE)


class SplitSettings(_Section):
    name: str = Field(min_length=1)
    contexts: list[str] = Field(min_length=2, max_length=2)

    def arm(self, reader: str) -> int:
        """SHA-256, so that a service in any language can tell which keys to read."""
        return sha256(f"{self.name}:{reader}".encode()).digest()[0] % 2


def _origin(text: str) -> str:
    """As a browser writes it."""
    origin = re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", text.lower().removesuffix("/"))
    if not re.fullmatch(r"\*|https?://[a-z0-9._:\[\]-]+", origin):
        raise ValueError(f'{excerpt(text)} is not "*" or an origin such as https://www.example.org')
    return origin


class HttpSettings(_Section):
    allowed_origins: list[Annotated[str, AfterValidator(_origin)]] = []


class StrapiType(_Section):
    url: str | None = None
    cms_url: _Address | None = None
    contexts: list[str] = []


_GHOST_VARIABLES = ("slug", "id", "year", "month", "day", "primary_tag", "primary_author")


def _ghost_permalink(pattern: str) -> str:
    variable = rf"\{{(?:{'|'.join(_GHOST_VARIABLES)})\}}"
    if pattern and not (
        re.fullmatch(rf"/(?:[^\s{{}}:?#]|{variable})*", pattern) and re.search(r"\{(slug|id)\}", pattern)
    ):
        raise ValueError(
            f"{excerpt(pattern)} is not a permalink such as /blog/{{slug}}/; "
            f"it needs {{slug}} or {{id}}, and its variables are {', '.join(_GHOST_VARIABLES)}"
        )
    return pattern


class GhostSettings(_Section):
    url: _Address | None = None
    permalink: Annotated[str, AfterValidator(_ghost_permalink)] = "/{slug}/"


class Settings(_Section):
    # Only what a Kafka topic name allows, which also keeps colons and wildcards out of Redis keys.
    prefix: str = Field("seealso", pattern=r"^[A-Za-z0-9._-]+$", max_length=200)
    top_k: int = Field(50, ge=1, le=limits.PAGE_SIZE)
    default_language: _LanguageTag = "en"
    timezone: str = "UTC"
    embedding: EmbeddingSettings = EmbeddingSettings()
    feedback: FeedbackSettings = FeedbackSettings()
    pixel: PixelSettings = PixelSettings()
    train: TrainSettings = TrainSettings()
    trending: TrendingSettings = TrendingSettings()
    search: SearchSettings = SearchSettings()
    tags: TagSettings = TagSettings()
    split: SplitSettings | None = None
    http: HttpSettings = HttpSettings()
    ghost: GhostSettings = GhostSettings()
    strapi: dict[str, StrapiType] = {"article": StrapiType()}
    contexts: dict[_ContextName, ContextSettings] = Field({}, validate_default=True)

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"{excerpt(name)} is not a time zone such as Europe/Paris") from None
        return name

    @field_validator("contexts")
    @classmethod
    def _with_default(cls, contexts: dict[str, ContextSettings]) -> dict[str, ContextSettings]:
        return {DEFAULT_CONTEXT: ContextSettings(), **contexts}

    @model_validator(mode="after")
    def _includes_exist(self) -> Self:
        for name, context in self.contexts.items():
            for key in ("includes", "teasers"):
                if missing := set(getattr(context, key)) - self.contexts.keys():
                    raise ValueError(f"contexts.{name}.{key}: there is no context {excerpt(min(missing))}")
        return self

    @model_validator(mode="after")
    def _arms_hold_the_same_items(self) -> Self:
        if not self.split:
            return self
        usual, trial = self.split.contexts
        if usual == trial or not {usual, trial} <= self.contexts.keys():
            raise ValueError(f"split.contexts: must be two of {', '.join(self.contexts)}")
        held = {usual, *self.contexts[usual].includes} - {trial}
        if set(self.contexts[trial].includes) - {trial} != held:
            raise ValueError(
                f"split: to hold the same items as {usual}, {trial} needs includes = {sorted(held)}"
            )
        if set(self.contexts[usual].teasers) != set(self.contexts[trial].teasers):
            raise ValueError(f"split: {usual} and {trial} must have the same teasers")
        if self.contexts[usual].public != self.contexts[trial].public:
            raise ValueError(f"split: {usual} and {trial} must both be public, or neither")
        return self

    @cached_property
    def signals_in_use(self) -> tuple[Signal, ...]:
        return tuple(
            signal for signal in SIGNALS if any(rules.shares[signal] for rules in self.contexts.values())
        )

    @cached_property
    def labels_in_rules(self) -> frozenset[str]:
        rules = [context.rules for context in self.contexts.values()]
        return frozenset(label for one in rules for label in (*one.not_labels, *one.boost_labels))

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def context(self, name: str) -> ContextSettings:
        if name not in self.contexts:
            raise UsageError(f"unknown context {excerpt(name)}; the settings have {', '.join(self.contexts)}")
        return self.contexts[name]

    def context_for(self, name: str, reader: str | None) -> str:
        """The context that answers a reader who asks for this one."""
        self.context(name)
        return self.arm_for(name, reader) or name

    def arm_for(self, name: str, reader: str | None) -> str | None:
        """The same, or None where no split decides it."""
        split = self.split
        return split.contexts[split.arm(reader)] if split and reader and name == split.contexts[0] else None

    def contexts_of(self, named: tuple[str, ...]) -> set[str]:
        """The contexts that hold an item which names these."""
        own = set(named or [DEFAULT_CONTEXT]) & self.contexts.keys()
        return own | {name for name, context in self.contexts.items() if own.intersection(context.includes)}

    def contexts_with_a_list(self, named: tuple[str, ...]) -> set[str]:
        """Those that hold it, and those in which it is a teaser."""
        own = set(named or [DEFAULT_CONTEXT])  # not by `includes`, which could show what nobody has named
        teasing = {name for name, context in self.contexts.items() if own.intersection(context.teasers)}
        return self.contexts_of(named) | teasing


def read_settings(path: Path) -> Settings:
    try:
        settings = Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: not TOML: {error}") from None
    except ValidationError as error:
        raise UsageError(f"{path}: {describe(error.errors())}") from None
    # The store remembers the settings, and a model's folder must mean the same from any directory.
    folder = path.parent / settings.embedding.model
    if settings.embedding.supplied or not folder.is_dir():
        return settings
    embedding = settings.embedding.model_copy(update={"model": str(folder.resolve())})
    return settings.model_copy(update={"embedding": embedding})
