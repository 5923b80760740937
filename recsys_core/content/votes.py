"""Readers' votes on labels. Only what they decide goes into an item's record."""

from msgspec.structs import replace

from recsys_core.catalogue.record import Record
from recsys_core.content.store import ContentStore
from recsys_core.counters.store import Statistics
from schemas.settings import Settings, TagSettings


def net_votes(statistics: Statistics, rules: TagSettings, id: str) -> dict[str, int]:
    return {label: ballot.net(rules) for (_, label), ballot in statistics.ballots.items_under(id)}


def apply_votes(store: ContentStore, statistics: Statistics, settings: Settings, id: str) -> bool:
    """Return whether the record has changed. Readers must not vote an item past a context's rules."""
    rules = settings.tags
    voted = {
        label: net > 0
        for label, net in net_votes(statistics, rules, id).items()
        if abs(net) >= rules.votes and label not in settings.labels_in_rules
    }
    record = store.records.get(id) or Record()
    if voted != record.voted:
        store.records[id] = replace(record, voted=voted)
    return voted != record.voted
