"""Everything that is kept on disk. Changing what an entry means takes a new format and a migration."""

from pathlib import Path
from typing import Any

from recsys_core.catalogue.features import Item
from recsys_core.catalogue.record import Record, Stamp
from recsys_core.readers.counters import Tally
from recsys_core.readers.history import Arrived, History, Retention
from recsys_core.readers.observations import Reader
from recsys_core.readers.partners import Partners
from recsys_core.similarity.lists import ListKind, PackedList
from recsys_core.store.database import Cell, Database, Table
from recsys_core.store.entries import (
    Activity,
    Ballot,
    Ignored,
    Job,
    Logged,
    Mark,
    Pairing,
    Readings,
    Reject,
    SharedVector,
    Sweep,
)
from recsys_core.tags.machine import Lexicon
from recsys_core.tags.searches import SearchRow
from recsys_core.tags.vocabulary import LabelVocabulary
from recsys_core.text.rarity import RarityTable
from recsys_core.text.terms import Terms
from schemas.errors import UsageError

FORMAT = 2


class FeatureStore:
    def __init__(self, path: Path) -> None:
        db = self.database = Database(path)
        self.format = Cell(db, "format", int, 0)
        if self.format.value > FORMAT:
            db.close()
            raise UsageError(
                f"{path} has format {self.format.value}, and this version of seealso reads up to format "
                f"{FORMAT}; upgrade seealso"
            )
        self.settings = Cell(db, "settings", str, "")
        self.settings_file = Cell(db, "settings_file", bytes, b"")
        self.clock = Cell(db, "clock", Readings, Readings())
        if not self.format.value:
            self.format.value = FORMAT

        # What came in.
        self.log = Table(db, "log", int, Logged)
        self.log_end = Cell(db, "log_end", int, 0)
        self.last_arrival = Cell(db, "last_arrival", float, 0.0)
        self.positions: Cell[dict[str, int]] = Cell(db, "positions", dict[str, int], {})
        self.records = Table(db, "records", str, Record)
        self.sources = Table(db, "sources", str, str)
        self.searches = Table(db, "searches", tuple[str, str | None], SearchRow)
        self.vector_length = Cell(db, "vector_length", int, 0)
        self.ignored = Cell(db, "ignored", Ignored, Ignored())
        self.rejects = Table(db, "rejects", int, Reject)
        self.rejects_start = Cell(db, "rejects_start", int, 0)
        self.rejects_end = Cell(db, "rejects_end", int, 0)
        self.rejects_kept = Cell(db, "rejects_kept", int, 0)
        self.latest_reject = Table(db, "latest_reject", bytes, int)
        self.earlier_reject = Table(db, "earlier_reject", int, int)
        self.histories = Table(db, "histories", str, History)
        self.erased = Table(db, "erased", bytes, float)
        self.hashed_erases = Cell(db, "hashed_erases", int, 0)
        self.feedback_clock = Cell(db, "feedback_clock", float, 0.0)
        # Events whose time was in the future, by their digest, and the latest such time.
        self.early_content = Table(db, "early_content", bytes, Stamp)
        self.early_reader_events = Table(db, "early_reader_events", bytes, Stamp)
        self.latest_early = Cell(db, "latest_early", float, 0.0)
        self.overruled_takedowns = Cell(db, "overruled_takedowns", list[str], list[str]())
        self.overruled_erases = Cell(db, "overruled_erases", list[str], list[str]())

        # What follows from it.
        self.items = Table(db, "items", str, Item)
        self.model_files = Cell(db, "model_files", str, "")  # their digest
        self.vector_space = Cell(db, "vector_space", str, "")  # as trained versions name it
        self.word_counts = Table(db, "word_counts", str, Terms)
        self.rarities = Cell(db, "rarities", RarityTable, RarityTable())
        self.vocabularies: Cell[dict[str, LabelVocabulary]] = Cell(
            db, "vocabularies", dict[str, LabelVocabulary], {}
        )
        self.lists = Table(db, "lists", tuple[ListKind, str, int], PackedList)
        self.ballots = Table(db, "ballots", tuple[str, str], Ballot)
        self.split_since = Cell(db, "split_since", float, 0.0)
        self.readers = Table(db, "readers", str, Reader)
        self.activity = Table(db, "activity", str, Activity)
        self.reader_count = Cell(db, "reader_count", int, 0)
        self.tallies = Table(db, "tallies", int, Tally)
        self.partners = Table(db, "partners", int, Partners)
        self.model_version = Cell(db, "model_version", int, 0)
        self.training = Cell(db, "training", str, "")
        self.trained_at = Cell(db, "trained_at", float, 0.0)
        self.trained_on = Cell(db, "trained_on", bytes, b"")

        # What other workers have made.
        self.was_shared = Cell(db, "was_shared", bool, False)
        self.shared_vectors = Table(db, "shared_vectors", str, SharedVector)
        self.shared_lexicon = Table(db, "shared_lexicon", int, bytes)
        self.lexicon_offered = Cell(db, "lexicon_offered", bytes, b"")
        self.lexicon_adopted = Cell(db, "lexicon_adopted", bytes, b"")

        # What is left to do.
        self.inbox = Table(db, "inbox", tuple[str, int], list[Arrived])
        self.readers_due = Table(db, "readers_due", str, int)
        self.steps = Table(db, "steps", int, bytes)
        self.pairing = Cell(db, "pairing", Pairing, Pairing())
        self.expired = Cell(db, "expired", Retention, Retention())
        self.hashed_erases_applied = Cell(db, "hashed_erases_applied", int, 0)
        self.erases_to_copy = Table(db, "erases_to_copy", bytes, float)
        self.purge_due = Cell(db, "purge_due", bool, False)
        self.jobs = Table(db, "jobs", str, Job)
        self.schedule = Table(db, "turns", str, float)
        self.sweep: Cell[Sweep | None] = Cell(db, "sweep", Sweep | None, None)
        self.marks = Table(db, "marks", Mark, bool)
        self.delivery_runs: Cell[list[str]] = Cell(db, "delivery_runs", list[str], [])
        self.delivery_place = Cell(db, "delivery_place", int, 0)
        self.delivery_token = Cell(db, "delivery_token", str, "")
        self.refill_due = Cell(db, "refill_due", bool, False)
        self.take_over_spent = Cell(db, "take_over_spent", bool, False)
        self.rejects_forwarded = Cell(db, "rejects_forwarded", int, 0)

    @property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.rarities.value, self.vocabularies.value)

    @property
    def personal_tables(self) -> list[Table[Any, Any]]:
        """Those in which a reader's id or words can occur."""
        return [
            self.log,
            self.rejects,
            self.inbox,
            self.readers_due,
            self.histories,
            self.readers,
            self.activity,
            self.ballots,
        ]
