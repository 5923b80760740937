"""Everything that is kept on disk. Changing what an entry means takes a new format and a migration."""

from pathlib import Path

from recsys_core.catalogue.features import Item
from recsys_core.catalogue.record import Record
from recsys_core.similarity.lists import PackedList
from recsys_core.store.database import Cell, Database, Table
from recsys_core.store.entries import Ignored, Job, Logged, Mark, Reject, Sweep
from recsys_core.text.rarity import RarityTable
from recsys_core.text.terms import Terms
from schemas.errors import UsageError

FORMAT = 1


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
        if not self.format.value:
            self.format.value = FORMAT

        # What came in.
        self.log = Table(db, "log", int, Logged)
        self.log_end = Cell(db, "log_end", int, 0)
        self.last_arrival = Cell(db, "last_arrival", float, 0.0)
        self.positions: Cell[dict[str, int]] = Cell(db, "positions", dict[str, int], {})
        self.records = Table(db, "records", str, Record)
        self.vector_length = Cell(db, "vector_length", int, 0)
        self.ignored = Cell(db, "ignored", Ignored, Ignored())
        self.rejects = Table(db, "rejects", int, Reject)
        self.rejects_start = Cell(db, "rejects_start", int, 0)
        self.rejects_end = Cell(db, "rejects_end", int, 0)

        # What follows from it.
        self.items = Table(db, "items", str, Item)
        self.word_counts = Table(db, "word_counts", str, Terms)
        self.rarities = Cell(db, "rarities", RarityTable, RarityTable())
        self.lists = Table(db, "lists", tuple[str, int], PackedList)

        # What is left to do.
        self.jobs = Table(db, "jobs", str, Job)
        self.turns = Table(db, "turns", str, float)
        self.sweep: Cell[Sweep | None] = Cell(db, "sweep", Sweep | None, None)
        self.marks = Table(db, "marks", Mark, bool)
        self.delivery_runs: Cell[list[str]] = Cell(db, "delivery_runs", list[str], [])
        self.delivery_token = Cell(db, "delivery_token", str, "")
        self.rejects_forwarded = Cell(db, "rejects_forwarded", int, 0)
