"""What workers tell each other through the features topic, and the keys that it goes under."""

import secrets
import shutil
from io import BytesIO
from pathlib import Path
from tempfile import mkdtemp
from zipfile import ZipFile

from msgspec import Struct, msgpack

from recsys_core.models.versions import MANIFEST, SAVED_MODELS, Versions
from streams.runtime.topology import Broadcast

VECTOR, OWNER, CHUNK, TRAINING = "vector:", "owner:", "chunk:", "training"
MODEL, RUNNING_TRAINING = "model", "running-training"
API_KEY = "key:"

_CHUNK_BYTES = 768 * 1024  # under the limit that a broker has by default


class Chunk(Struct, frozen=True, array_like=True, tag=2):
    """A piece of the lexicon or of a model."""

    name: str
    id: bytes  # of this sending, since a sender waits for its own to come back
    number: int
    count: int
    content: bytes


class Owner(Struct, frozen=True, array_like=True, tag=3):
    """The worker that has a partition of the readers."""

    partition: int
    url: str
    secret: str  # which lets another worker ask it for a reader
    worker: str
    settings: str  # their digest
    offsets_missed: int  # of the content topic


class RunningTraining(Struct, frozen=True, array_like=True, tag=5):
    worker: str
    since: float | None  # None once it has ended
    sent: float


def in_chunks(name: str, whole: bytes) -> list[Broadcast]:
    starts, named = range(0, len(whole), _CHUNK_BYTES), secrets.token_bytes(16)
    chunks = (
        Chunk(name, named, n, len(starts), whole[start : start + _CHUNK_BYTES])
        for n, start in enumerate(starts)
    )
    return [Broadcast(f"{CHUNK}{name}:{chunk.number}", msgpack.encode(chunk)) for chunk in chunks]


def model_in_use(versions: Versions) -> list[Broadcast]:
    """Without the SavedModels, which are as large as the catalogue and which no worker reads."""
    folder, archive = versions.folder / str(versions.number), BytesIO()
    if not (folder / MANIFEST).exists():  # there is none, or it was lost
        return []
    with ZipFile(archive, "w") as zipped:
        for file in sorted(folder.rglob("*")):
            if (name := file.relative_to(folder)).parts[0] not in SAVED_MODELS:
                zipped.write(file, name)
    return in_chunks(MODEL, msgpack.encode((versions.number, archive.getvalue())))


def install_model(versions: Versions, whole: bytes) -> int:
    number, archive = msgpack.decode(whole, type=tuple[int, bytes])
    zipped, ours = ZipFile(BytesIO(archive)), versions.folder / str(number) / MANIFEST
    if not (ours.exists() and ours.read_bytes() == zipped.read(MANIFEST)):
        draft = Path(mkdtemp(dir=versions.folder.parent))
        try:
            zipped.extractall(draft)
            versions.add(draft, number)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return int(number)
