"""What a data folder says about itself."""

from recsys_core.store.tables import Cell, Transaction
from recsys_core.times.clock import Readings
from schemas.settings import Settings

FORMAT = 5


class Header:
    def __init__(self, transaction: Transaction) -> None:
        self.transaction = transaction
        self.format = Cell(transaction, "format", int, 0)
        self.settings = Cell(transaction, "settings", str, "")
        self.settings_file = Cell(transaction, "settings_file", bytes, b"")
        self.clock = Cell(transaction, "clock", Readings, Readings())
        # If so, this store lacks them, and its statistics are a copy.
        self.readers_are_in_kafka = Cell(transaction, "readers_are_in_kafka", bool, False)
        # Whether the model in use was chosen without the other workers, who then get it at the next start.
        self.model_is_unshared = Cell(transaction, "model_is_unshared", bool, False)

    def remembered_settings(self) -> Settings | None:
        return Settings.model_validate_json(self.settings.value) if self.settings.value else None
