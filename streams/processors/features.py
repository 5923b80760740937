"""Takes in what the workers have broadcast: vectors, the lexicon, the model, and who has which partition."""

from collections.abc import Sequence

from msgspec import DecodeError, msgpack

from recsys_core.content.sharing import LEXICON, Received, SharedVector, Sharing
from recsys_core.models.versions import LastTraining, Versions
from recsys_core.store.database import Database
from recsys_core.store.tables import Cell, Table, Transaction
from schemas.errors import UsageError
from streams.processors.broadcasts import MODEL, VECTOR, Chunk, Owner, RunningTraining, install_model
from streams.runtime.processor import Processor
from streams.runtime.topology import Broadcast, Gap, Outputs

_decode = msgpack.Decoder(SharedVector | Chunk | Owner | LastTraining | RunningTraining).decode


class Features(Processor):
    def __init__(self, database: Database, sharing: Sharing, versions: Versions) -> None:
        self.transaction, self._sharing, self._versions = Transaction(database), sharing, versions
        self._received = Received(self.transaction)
        self._chunks = Table(self.transaction, "chunks", tuple[str, int], Chunk)
        self.owners = Cell(self.transaction, "owners", dict[int, Owner], dict[int, Owner]())
        self.has_model = Cell(self.transaction, "has_shared_model", bool, False)
        self.trainings: dict[str, RunningTraining] = {}  # by worker
        self.problem: str | None = None
        self._arrived: list[str] = []

    def process(self, messages: Sequence[Broadcast | Gap]) -> Outputs:
        for message in messages:
            if isinstance(message, Gap):  # the whole topic comes again, and the leader sends what it lacks
                del self._received.lexicons["id"]
                self.has_model.value = False
            elif message.value is None:
                del self._received.vectors[message.key.removeprefix(VECTOR)]
            else:
                self._take(message.value)
        return {}

    def committed(self) -> None:
        self._sharing.arrived.extend(self._arrived)
        self._arrived.clear()

    def _take(self, value: bytes) -> None:
        try:
            sent = _decode(value)
        except DecodeError:  # anyone with the right to may produce
            return
        match sent:
            case SharedVector():
                self._received.vectors[sent.id] = sent
                self._arrived.append(sent.id)
            case Owner():
                self.owners.value = self.owners.value | {sent.partition: sent}
            case LastTraining():
                self._versions.remember(sent)
            case RunningTraining():
                self.trainings[sent.worker] = sent
            case Chunk() if sent.name == LEXICON:
                del self._received.lexicons["id"]  # if its sender dies now, the next leader makes another
                if whole := self._assembled(sent):
                    self._received.lexicons[LEXICON], self._received.lexicons["id"] = whole, sent.id
            case Chunk() if sent.name == MODEL and (whole := self._assembled(sent)):
                self._switch_to(install_model(self._versions, whole))

    def _assembled(self, chunk: Chunk) -> bytes | None:
        self._chunks[chunk.name, chunk.number] = chunk
        if chunk.number < chunk.count - 1:
            return None
        chunks = [self._chunks.get((chunk.name, number)) for number in range(chunk.count)]
        pieces = [one.content for one in chunks if one and one.id == chunk.id]
        for number in range(chunk.count) if len(pieces) == chunk.count else ():
            del self._chunks[chunk.name, number]
        return b"".join(pieces) if len(pieces) == chunk.count else None

    def _switch_to(self, number: int) -> None:
        self.has_model.value, self.problem = True, None
        try:
            self._versions.use(number)
            self._versions.prune()
        except UsageError as error:  # it was trained under other settings
            self.problem = str(error)
