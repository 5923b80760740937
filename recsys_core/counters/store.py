"""The statistics: what the counters keep, and every worker has a copy of."""

from typing import Any

from msgspec import Struct

from recsys_core.catalogue.incoming import Reject
from recsys_core.counters.cooccurrence import Cooccurrences
from recsys_core.counters.tallies import Tally
from recsys_core.store.database import Database
from recsys_core.store.tables import Table, Tables, Transaction
from schemas.settings import TagSettings


class Ballot(Struct, frozen=True, array_like=True):
    """The votes for one label of one item, less those against."""

    named: int = 0
    anonymous: int = 0

    def net(self, rules: TagSettings) -> int:
        return self.named + self.anonymous * rules.anonymous_votes


class Totals(Struct):
    generation: int = 0
    changes: int = 0  # grows whenever a reader is counted anew
    readers: int = 0
    overruled_erases: int = 0
    newest_feedback: float = 0.0
    ignored_fields: dict[str, int] = {}
    rejects: int = 0
    next_reject: int = 0
    returning: int = 0  # readers with two reads or more


class Statistics(Tables):
    def __init__(self, source: Transaction | Database) -> None:
        self.tallies = Table(source, "tallies", int, Tally)
        self.cooccurrences = Table(source, "partners", int, Cooccurrences)
        self.trails = Table(source, "trail", int, bytes)  # of the panel
        self.ballots = Table(source, "ballot", tuple[str, str], Ballot)
        # The rest belongs to the leading partition.
        self._totals = Table(source, "totals", int, Totals)
        self.rejects = Table(source, "reject", int, Reject)
        self.rejects_by_reader = Table(source, "reject_of", tuple[bytes, int], bool)
        self.reject_ids = Table(source, "reject_id", bytes, bool)  # outlive their rejects

    @property
    def totals(self) -> Totals:
        return self._totals.get(0) or Totals()

    @totals.setter
    def totals(self, totals: Totals) -> None:
        self._totals[0] = totals

    def counted_tables(self) -> list[Table[Any, Any]]:
        """Those that a recount makes anew."""
        return [self.tallies, self.cooccurrences, self.trails, self.ballots]

    def clear(self) -> None:
        for table in vars(self).values():
            table.clear()
