"""Work on the whole catalogue, in short steps and behind the live traffic: new rarities, new lists."""

import random
import time
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from recsys_core.catalogue.features import weighed
from recsys_core.content.catalogue import LiveCatalogue
from recsys_core.content.jobs import Sweep
from recsys_core.content.label_census import learn_vocabularies
from recsys_core.content.sharing import Sharing
from recsys_core.tags.machine import Lexicon, with_stand_ins
from recsys_core.text.rarity import SAMPLE_ITEMS, Census, RarityTable

# How long an import that has announced more may stay silent before it counts as ended.
_IMPORT_PATIENCE_SECONDS = 30
_RELISTED_AT_ONCE, _PAIRS_AT_ONCE = 64, 16_000_000  # more at once is faster, and keeps live events waiting
_REWEIGHED_AT_ONCE, _LOOKED_AT_ONCE = 8, 2_000


class Rebuild:
    def __init__(self, catalogue: LiveCatalogue, sharing: Sharing | None) -> None:
        self._catalogue, self._store, self._sharing = catalogue, catalogue.store, sharing
        self._renewal: Iterator[None] | None = None
        self._held_until = 0.0

    def hold(self, importing: bool) -> None:
        """Wait while an import is under way, so that the rarities are renewed once, after it."""
        self._held_until = time.monotonic() + _IMPORT_PATIENCE_SECONDS if importing else 0.0

    def is_held(self) -> bool:
        return time.monotonic() < self._held_until

    def lists_due(self) -> int:
        """About how many lists are waiting to be computed anew."""
        size = self._catalogue.index.size
        if self._renewal_due() or (self._sharing and self._sharing.lexicon_waits()):
            return max(1, size)
        if sweep := self._store.sweep.value:
            return max(1, size - (sweep.row if sweep.phase != "reweigh" else 0))
        return sum(len(lists.short) for lists in self._catalogue.neighbours.all_lists.values())

    def step(self) -> bool:
        sharing = self._sharing
        if self.is_held():
            return False
        if sharing and sharing.lexicon_waits():
            self._adopt(sharing.take_lexicon())
        if not self._renewal and not (sharing and sharing.lexicon_is_on_its_way()) and self._renewal_due():
            self._renewal = self._renew_rarities()
        if self._renewal:
            if next(self._renewal, "done"):
                self._renewal = None
        elif sweep := self._store.sweep.value:
            with self._catalogue.held():
                self._advance(sweep)
        else:
            return False
        return True

    def _renewal_due(self) -> bool:
        return self._sharing.renewal_due() if self._sharing else self._catalogue.rarities_outdated()

    def _renew_rarities(self) -> Iterator[None]:
        """Items may change between steps; the table need not be exact, only the lists relative to it."""
        censuses: defaultdict[str, Census] = defaultdict(Census)
        links = Census()
        ids = list(self._catalogue.index.rows)
        if len(ids) > SAMPLE_ITEMS:
            random.Random(0).shuffle(ids)
        for id in ids:
            if (item := self._store.items.get(id)) and censuses[item.features.language].items < SAMPLE_ITEMS:
                censuses[item.features.language].add(self._store.word_counts[id].hashes)
                links.add(item.features.links.outgoing.hashes)
            yield
        languages = {}
        for language, census in censuses.items():
            languages[language] = yield from census.finish()
        rarities = RarityTable(self._store.rarities.value.number + 1, languages, (yield from links.finish()))
        vocabularies = yield from learn_vocabularies(self._catalogue, rarities)
        if self._sharing:
            self._sharing.send_lexicon(Lexicon(rarities, vocabularies))
        else:
            self._store.lexicon_adopted.value = b""
            self._adopt(Lexicon(rarities, vocabularies))

    def _adopt(self, lexicon: Lexicon) -> None:
        self._store.rarities.value, self._store.vocabularies.value = lexicon
        self._store.sweep.value = Sweep("reweigh")

    def _advance(self, sweep: Sweep) -> None:
        index = self._catalogue.index
        if sweep.row >= index.size:
            self._store.sweep.value = Sweep("relist") if sweep.phase == "reweigh" else None
            return
        reweighing, row, ids = sweep.phase == "reweigh", sweep.row, list[str]()
        most = (
            _REWEIGHED_AT_ONCE if reweighing else min(_RELISTED_AT_ONCE, max(2, _PAIRS_AT_ONCE // index.size))
        )
        while row < min(index.size, sweep.row + _LOOKED_AT_ONCE) and len(ids) < most:
            if id := index.ids[row]:
                ids.append(id)
            row += 1
        if reweighing:
            for id in ids:
                self._reweigh(id)
        elif ids:
            self._relist(ids)
        self._store.sweep.value = Sweep(sweep.phase, row)

    def _relist(self, ids: list[str]) -> None:
        self._catalogue.store_lists()  # so that what live events have changed is not taken for routine
        items = [self._store.items[id] for id in ids]
        self._catalogue.neighbours.refill_many([(item.row, item.features) for item in items])
        self._catalogue.store_lists(routine=True)

    def _reweigh(self, id: str) -> None:
        store, neighbours, item = self._store, self._catalogue.neighbours, self._store.items[id]
        features = weighed(item.features, item.display.title, store.word_counts[id], store.rarities.value)
        features = replace(features, cited=neighbours.index.terms.cited(features.links, item.row))
        if not features.labels:
            features = with_stand_ins(features, store.records[id], self._catalogue.settings, store.lexicon)
        if features == item.features:
            return
        store.items[id] = replace(item, features=features)
        if features.stand_ins == item.features.stand_ins:
            neighbours.reweigh(item.row, features)
        else:
            neighbours.put_unlisted(id, features)
