"""Bringing a store in line with changed settings, before it is loaded."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recsys_core.catalogue.rules import listed_in
from recsys_core.content.header import Header
from recsys_core.content.jobs import ROUTINE
from recsys_core.content.store import ContentStore
from recsys_core.content.vector_space import adopt_model
from recsys_core.content.votes import apply_votes
from recsys_core.counters.store import Statistics
from recsys_core.similarity.lists import PackedList
from recsys_core.text.embedding import Embedder
from schemas.settings import Settings


class GivenSettings(NamedTuple):
    settings: Settings
    file: Path | None = None
    binding: bool = True  # whether they are surely meant for this store


def settings_in_force(header: Header, given: GivenSettings | None) -> Settings:
    """A file that merely lies in the working directory may be meant for another store."""
    remembered = header.remembered_settings()
    if not given:
        return remembered or Settings()
    file = bytes(given.file) if given.file else b""
    if given.binding or not remembered:
        header.settings_file.value = file
    return given.settings if not remembered or file == header.settings_file.value else remembered


def adopt(header: Header, settings: Settings, embedder: Embedder, will_embed: bool, now: float) -> list[str]:
    """Remember the settings and queue what they outdate, in one commit. Return the keys that changed."""
    store, old = ContentStore(header.transaction), header.remembered_settings() or settings
    looks = will_embed or settings.embedding.supplied or old.embedding.model != settings.embedding.model
    new_vectors = looks and adopt_model(store, old, settings, embedder)
    if _vote_rules(old) != _vote_rules(settings):
        statistics = Statistics(header.transaction.database)
        for id in {id for (id, _), _ in statistics.ballots.items()}:
            apply_votes(store, statistics, settings, id)
    if old.split != settings.split or not header.settings.value:
        store.split_since.value = now
    if _item_rules(old) != _item_rules(settings) or new_vectors:
        queue_all_items(store)
    if _list_rules(old) != _list_rules(settings):
        _prune_lists(store, settings)
    if _list_rules(old) != _list_rules(settings) or new_vectors:
        store.relist_all()
    if header.settings.value != settings.model_dump_json():
        header.settings.value = settings.model_dump_json()
    header.transaction.commit(sync=True)
    return [
        key for key, value in settings if value != getattr(old, key) or (key == "embedding" and new_vectors)
    ]


def _vote_rules(settings: Settings) -> object:
    return settings.tags.votes, settings.tags.anonymous_votes, settings.labels_in_rules


def _item_rules(settings: Settings) -> object:
    ages = {name: days for name, context in settings.contexts.items() if (days := context.rules.max_age_days)}
    return settings.embedding, settings.default_language, settings.timezone, _vote_rules(settings), ages


def _list_rules(settings: Settings) -> object:
    contexts = {
        name: rules.model_dump(exclude={"public", "use_model", "readers_weight"})
        for name, rules in settings.contexts.items()
    }
    return settings.top_k, settings.tags.top_k, settings.search, contexts


def queue_all_items(store: ContentStore) -> None:
    for id, record in store.records.items():
        if record.published and not store.jobs.get(id):
            store.jobs[id] = ROUTINE


def _prune_lists(store: ContentStore, settings: Settings) -> None:
    """Scores may be stale until their list's turn, but no item may stay where it no longer belongs."""
    owners, listed = defaultdict[str, set[int]](set), defaultdict[str, set[int]](set)
    for _, item in store.items.items():
        for context in settings.contexts_with_a_list(item.features.contexts):
            owners[context].add(item.row)
        for context in listed_in(item.features, settings):
            listed[context].add(item.row)
    for (kind, context, owner), packed in store.lists.items():
        rows, points = packed.unpacked()
        kept = np.array([row in listed[context] for row in rows.tolist()], bool)
        if owner not in owners[context]:
            del store.lists[kind, context, owner]
        elif not kept.all():
            store.lists[kind, context, owner] = PackedList.of(packed.complete, rows[kept], points[kept])
