"""Bringing a store in line with changed settings, before it is loaded."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from recsys_core.pipeline.reader_queue import ReaderQueue
from recsys_core.pipeline.vector_space import adopt_model
from recsys_core.pipeline.votes import recount
from recsys_core.similarity.lists import PackedList
from recsys_core.store.entries import Job, Sweep, Urgency
from recsys_core.store.feature_store import FeatureStore
from recsys_core.text.embedding import Embedder
from schemas.settings import Settings


class GivenSettings(NamedTuple):
    settings: Settings
    file: Path | None = None
    binding: bool = True  # whether they are surely meant for this store


def remembered_settings(store: FeatureStore) -> Settings | None:
    return Settings.model_validate_json(store.settings.value) if store.settings.value else None


def settings_in_force(store: FeatureStore, given: GivenSettings | None) -> Settings:
    """A file that merely lies in the working directory may be meant for another store."""
    remembered = remembered_settings(store)
    if not given:
        return remembered or Settings()
    file = bytes(given.file) if given.file else b""
    if given.binding or remembered in (None, given.settings) or file == store.settings_file.value:
        if given.binding or not remembered:
            store.settings_file.value = file
        return given.settings
    return remembered or given.settings


def adopt(
    store: FeatureStore, settings: Settings, embedder: Embedder, will_embed: bool, now: float
) -> list[str]:
    """Remember the settings and queue what they outdate, in one commit. Return the keys that changed."""
    old = remembered_settings(store) or settings
    looks = will_embed or settings.embedding.supplied or old.embedding.model != settings.embedding.model
    new_vectors = looks and adopt_model(store, old, settings, embedder)
    if _vote_rules(old) != _vote_rules(settings):
        _recount_votes(store, old, settings)
    if old.split != settings.split or not store.settings.value:
        store.split_since.value = now
    if _item_rules(old) != _item_rules(settings) or new_vectors:
        _queue_all_items(store)
    if _list_rules(old) != _list_rules(settings):
        _prune_lists(store, settings)
        store.delivery_token.value = ""  # matches nothing, so every key is written again and strays go
    if _list_rules(old) != _list_rules(settings) or new_vectors:
        relist_all(store)
    if old.feedback != settings.feedback:
        readers_due = ReaderQueue(store)
        for reader, _ in store.activity.items():
            readers_due.add(reader, [])
    if old.prefix != settings.prefix:
        store.delivery_token.value = ""
    if store.settings.value != settings.model_dump_json():
        store.settings.value = settings.model_dump_json()
    store.database.commit(sync=True)
    return [
        key for key, value in settings if value != getattr(old, key) or (key == "embedding" and new_vectors)
    ]


def relist_all(store: FeatureStore) -> None:
    sweep = store.sweep.value
    if sweep is None or (sweep.phase != "reweigh" and sweep != Sweep("relist")):
        store.sweep.value = Sweep("relist")


def _vote_rules(settings: Settings) -> object:
    return settings.tags.votes, settings.tags.anonymous_votes


def _item_rules(settings: Settings) -> object:
    return settings.embedding, settings.default_language, settings.timezone, _vote_rules(settings)


def _list_rules(settings: Settings) -> object:
    contexts = {name: rules.model_dump(exclude={"public"}) for name, rules in settings.contexts.items()}
    return settings.top_k, settings.tags.top_k, settings.search, contexts


def _recount_votes(store: FeatureStore, old: Settings, new: Settings) -> None:
    for reader, history in store.histories.items():
        recount(store, old.tags, reader, history.votes, ())
    for reader, history in store.histories.items():
        recount(store, new.tags, reader, (), history.votes)


def _queue_all_items(store: FeatureStore) -> None:
    for id, record in store.records.items():
        if record.published and not store.jobs.get(id):
            store.jobs[id] = Job(Urgency.USUAL, dated=0.0, sent=0.0, bulk=True)


def _prune_lists(store: FeatureStore, settings: Settings) -> None:
    """Scores may be stale until their list's turn, but no item may stay where it no longer belongs."""
    members: defaultdict[str, set[int]] = defaultdict(set)
    for _, item in store.items.items():
        for context in settings.contexts_of(item.features.contexts):
            members[context].add(item.row)
    for (kind, context, owner), packed in store.lists.items():
        rows, points = packed.unpacked()
        kept = np.array([row in members[context] for row in rows.tolist()], bool)
        if owner not in members[context]:
            del store.lists[kind, context, owner]
        elif not kept.all():
            store.lists[kind, context, owner] = PackedList.of(packed.complete, rows[kept], points[kept])
