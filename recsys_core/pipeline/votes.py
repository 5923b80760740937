"""Counting readers' votes on labels. Only what they decide goes into an item's record."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from recsys_core.catalogue.record import Record
from recsys_core.readers.history import Vote
from recsys_core.store.entries import Ballot
from recsys_core.store.feature_store import FeatureStore
from schemas.reader_events import is_anonymous
from schemas.settings import TagSettings
from schemas.spelling import fold


def recount(
    store: FeatureStore, rules: TagSettings, reader: str, old: Sequence[Vote], new: Sequence[Vote]
) -> set[str]:
    """Count a reader's new votes in place of their old ones. Return the items whose records changed."""
    if old == new or (is_anonymous(reader) and not rules.anonymous_votes):
        return set()
    changes = Counter((vote.item, fold(vote.label), vote.vote) for vote in new)
    changes.subtract((vote.item, fold(vote.label), vote.vote) for vote in old)
    changed = set()
    for (item, label, vote), step in changes.items():
        if not (vote and step):
            continue
        before = store.ballots.get((item, label)) or Ballot()
        after = store.ballots[item, label] = Ballot(
            before.ayes + step * (vote > 0), before.noes + step * (vote < 0)
        )
        if after == Ballot():
            del store.ballots[item, label]
        if (verdict := _verdict(after, rules)) != _verdict(before, rules):
            record = store.records.get(item) or Record()
            voted = {
                name: kept for name, kept in (record.voted | {label: verdict}).items() if kept is not None
            }
            store.records[item] = replace(record, voted=voted)
            changed.add(item)
    return changed


def _verdict(ballot: Ballot, rules: TagSettings) -> bool | None:
    net = ballot.ayes - ballot.noes
    return net > 0 if abs(net) >= rules.votes else None
