"""Work on the whole catalogue, in short steps and behind the live traffic: new rarities, new lists."""

import random
import time
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from recsys_core.pipeline.label_census import learn_vocabularies
from recsys_core.pipeline.sharing import Sharing
from recsys_core.pipeline.state import State
from recsys_core.store.entries import Sweep
from recsys_core.tags.machine import Lexicon, with_stand_ins
from recsys_core.text.rarity import SAMPLE_ITEMS, Census, RarityTable

# How long an import that has announced more may stay silent before it counts as ended.
_IMPORT_PATIENCE_SECONDS = 30
_RELISTED_AT_ONCE, _PAIRS_AT_ONCE = 64, 16_000_000  # more at once is faster, and keeps live events waiting
_LOOKED_AT_ONCE = 2_000


class Rebuild:
    def __init__(self, state: State, sharing: Sharing) -> None:
        self._state, self._store, self._sharing = state, state.store, sharing
        self._renewal: Iterator[None] | None = None
        self._held_until = 0.0

    def hold(self, importing: bool) -> None:
        """Wait while an import is under way, so that the rarities are renewed once, after it."""
        self._held_until = time.monotonic() + _IMPORT_PATIENCE_SECONDS if importing else 0.0

    def step(self) -> bool:
        if time.monotonic() < self._held_until:
            return False
        with self._state.changing():
            if self._state.lexicon_waits():
                self._adopt(self._sharing.take_lexicon())
            if not self._renewal and not self._sharing.lexicon_on_its_way and self._state.renewal_due():
                self._renewal = self._renew_rarities()
            if self._renewal:
                try:
                    next(self._renewal)
                except StopIteration:
                    self._renewal = None
            elif sweep := self._store.sweep.value:
                self._advance(sweep)
            else:
                return False
        return True

    def _renew_rarities(self) -> Iterator[None]:
        """Items may change between steps; the table need not be exact, only the lists relative to it."""
        censuses: defaultdict[str, Census] = defaultdict(Census)
        ids = list(self._state.index.rows)
        if len(ids) > SAMPLE_ITEMS:
            random.Random(0).shuffle(ids)
        for id in ids:
            if (item := self._store.items.get(id)) and censuses[item.features.language].items < SAMPLE_ITEMS:
                censuses[item.features.language].add(self._store.word_counts[id])
            yield
        languages = {}
        for language, census in censuses.items():
            languages[language] = yield from census.finish()
        rarities = RarityTable(self._store.rarities.value.number + 1, languages)
        vocabularies = yield from learn_vocabularies(self._state, rarities)
        if self._state.shared:
            self._sharing.give_lexicon(Lexicon(rarities, vocabularies))
        else:
            self._store.lexicon_adopted.value = b""
            self._adopt(Lexicon(rarities, vocabularies))

    def _adopt(self, lexicon: Lexicon) -> None:
        self._store.rarities.value, self._store.vocabularies.value = lexicon
        self._store.sweep.value = Sweep("reweigh")

    def _advance(self, sweep: Sweep) -> None:
        index = self._state.index
        if sweep.row >= index.size:
            self._store.sweep.value = Sweep("relist") if sweep.phase == "reweigh" else None
            return
        reweighing, row, ids = sweep.phase == "reweigh", sweep.row, list[str]()
        most = 1 if reweighing else min(_RELISTED_AT_ONCE, max(2, _PAIRS_AT_ONCE // index.size))
        while row < min(index.size, sweep.row + _LOOKED_AT_ONCE) and len(ids) < most:
            if (id := index.ids[row]) and (reweighing or self._needs_lists(id, row, sweep)):
                ids.append(id)
            row += 1
        if reweighing and ids:
            self._reweigh(ids[0])
        elif ids:
            self._relist(ids)
        self._store.sweep.value = Sweep(sweep.phase, row)

    def _relist(self, ids: list[str]) -> None:
        self._state.commit()  # so that what live events have changed is not taken for routine
        items = [self._store.items[id] for id in ids]
        self._state.neighbours.refill_many([(item.row, item.features) for item in items])
        self._state.commit(routine=True)

    def _needs_lists(self, id: str, row: int, sweep: Sweep) -> bool:
        neighbours = self._state.neighbours
        has_them = any(lists.has(row) for lists in neighbours.lists.values())
        return neighbours.owns(id) and not (sweep.phase == "fill" and has_them)

    def _reweigh(self, id: str) -> None:
        item = self._store.items[id]
        keywords = self._store.rarities.value.keywords(item.features.language, self._store.word_counts[id])
        features = replace(item.features, keywords=keywords)
        if not features.labels:
            features = with_stand_ins(
                features, self._store.records[id], self._state.settings, self._store.lexicon
            )
        if features != item.features:
            self._store.items[id] = replace(item, features=features)
            self._state.neighbours.put_unlisted(id, features)
