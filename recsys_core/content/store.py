"""What is kept on the items."""

from msgspec import Struct

from recsys_core.catalogue.features import Item
from recsys_core.catalogue.record import Record, Stamp
from recsys_core.content.jobs import Job, Sweep
from recsys_core.content.vector_queue import VectorJob
from recsys_core.search.terms import ItemTerms
from recsys_core.similarity.lists import ListKind, PackedList
from recsys_core.store.tables import Cell, Table, Tables, Transaction
from recsys_core.tags.machine import Lexicon
from recsys_core.tags.searches import SearchRow
from recsys_core.tags.vocabulary import LabelVocabulary
from recsys_core.text.rarity import RarityTable
from recsys_core.text.terms import Terms
from recsys_core.times.event_times import EventTimes


class Ignored(Struct, frozen=True):
    """What events carried in vain."""

    fields: dict[str, int] = {}
    embeddings: int = 0


class ContentStore(Tables):
    def __init__(self, transaction: Transaction) -> None:
        # What came in.
        self.records = Table(transaction, "records", str, Record)
        self.sources = Table(transaction, "sources", str, str)
        self.searches = Table(transaction, "searches", tuple[str, str | None], SearchRow)
        self.times = EventTimes(transaction, "content")
        self.vector_length = Cell(transaction, "vector_length", int, 0)
        self.ignored = Cell(transaction, "ignored", Ignored, Ignored())
        # Those that lost to a later publish, the latest last.
        self.overruled_takedowns = Cell(transaction, "overruled", dict[str, Stamp], dict[str, Stamp]())
        self.offsets_missed = Cell(transaction, "offsets_missed", int, 0)  # deleted before we read them

        # What follows from it.
        self.items = Table(transaction, "items", str, Item)
        self.item_changes = Cell(transaction, "item_changes", int, 0)
        self.model_files = Cell(transaction, "model_files", str, "")  # their digest
        self.vector_space = Cell(transaction, "vector_space", str, "")  # as trained versions name it
        self.word_counts = Table(transaction, "word_counts", str, Terms)
        self.search_terms = Table(transaction, "search_terms", str, ItemTerms)
        self.rarities = Cell(transaction, "rarities", RarityTable, RarityTable())
        self.vocabularies = Cell(
            transaction, "vocabularies", dict[str, LabelVocabulary], dict[str, LabelVocabulary]()
        )
        self.lexicon_adopted = Cell(transaction, "lexicon_adopted", bytes, b"")  # the id of a shared one
        self.lists = Table(transaction, "lists", tuple[ListKind, str, int], PackedList)
        # What items that name no language look like, if it is not the default one, and how many do.
        self.apparent_languages = Table(transaction, "apparent_languages", str, str)
        self.apparent_counts = Cell(transaction, "apparent_counts", dict[str, int], dict[str, int]())
        self.split_since = Cell(transaction, "split_since", float, 0.0)

        # What is left to do.
        self.jobs = Table(transaction, "jobs", str, Job)
        self.vector_jobs = Table(transaction, "vector_jobs", str, VectorJob)
        self.lists_lack_vectors = Cell(transaction, "lists_lack_vectors", bool, False)  # that the index has
        self.schedule = Table(transaction, "turns", str, float)
        self.sweep: Cell[Sweep | None] = Cell(transaction, "sweep", Sweep | None, None)
        # What came in without Kafka, and is sent on when Kafka is next there.
        self.unsent_records = Table(transaction, "unsent_record", str, bool)
        self.unsent_searches = Table(transaction, "unsent_search", tuple[str, str | None], bool)

    @property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.rarities.value, self.vocabularies.value)

    def relist_all(self) -> None:
        sweep = self.sweep.value
        if sweep is None or (sweep.phase != "reweigh" and sweep != Sweep("relist")):
            self.sweep.value = Sweep("relist")
