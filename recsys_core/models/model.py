"""A trained model: the towers, and the ranker above them."""

from pathlib import Path
from typing import NamedTuple, Self

from recsys_core.models.ranker import RANKER_FILE, Ranker
from recsys_core.models.towers import FrozenTowers
from recsys_core.similarity.index import ContentIndex


class Model(NamedTuple):
    towers: FrozenTowers
    # Without one, the fixed weights rank. That of an earlier format took other features.
    ranker: Ranker | None = None

    @classmethod
    def load(cls, folder: Path, index: ContentIndex) -> Self:
        trained = Ranker.load(folder) if (folder / RANKER_FILE).exists() else None
        return cls(FrozenTowers.load(folder, index), trained)

    def save(self, folder: Path) -> None:
        self.towers.save(folder)
        if self.ranker:
            self.ranker.save(folder)
