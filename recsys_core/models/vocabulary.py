"""The names that a model knows, and turning names into its inputs."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from recsys_core.catalogue.features import Features
from schemas.settings import EARLIER_DEFAULT_WEIGHTS, Signal

Trait = Literal["mime", "language", "type", "categories", "labels", "collections"]
TRAITS: tuple[Trait, ...] = get_args(Trait)

Inputs = dict[str, NDArray[Any]]


class Vocabulary(BaseModel):
    """Each name's number is its place plus one. 0 stands for unknown, and for padding."""

    names: dict[str, list[str]]  # for items, readers (their keys), signals and each trait; no list is empty
    widths: dict[str, int]  # how many names of a kind one item or reader may bring
    # The largest share that any context gave each signal in training. Shares are taken relative to it,
    # or a small default weight would starve its branch.
    full_shares: dict[str, float]
    text_length: int
    # The default weights in training. A context that has today's defaults keeps these until the next one.
    defaults: dict[Signal, float] = EARLIER_DEFAULT_WEIGHTS

    @cached_property
    def _numbers(self) -> dict[str, dict[str, int]]:
        return {
            kind: {name: n for n, name in enumerate(names, 1) if name} for kind, names in self.names.items()
        }

    def numbered(self, kind: str, names_by_row: Sequence[Sequence[str]]) -> NDArray[np.int32]:
        known, width = self._numbers.get(kind, {}), self.widths.get(kind, 1)
        numbers = np.zeros((len(names_by_row), width), np.int32)
        for row, names in enumerate(names_by_row):
            if names and (found := [known[name] for name in names if name in known][:width]):
                numbers[row, : len(found)] = found
        return numbers

    def only(self, names: Mapping[str, Iterable[str]]) -> Self:
        """With all other names blanked, so that they are unknown and the rest keep their numbers."""
        kept = {kind: set(names.get(kind, ())) for kind in self.names}
        return type(self)(
            names={kind: [n if n in kept[kind] else "" for n in own] for kind, own in self.names.items()},
            widths=self.widths,
            full_shares=self.full_shares,
            text_length=self.text_length,
            defaults=self.defaults,
        )


def names_of(features: Features | None, trait: Trait) -> tuple[str, ...]:
    value: str | tuple[str, ...] | None = getattr(features, trait) if features else None
    return (value,) if isinstance(value, str) else value or ()
