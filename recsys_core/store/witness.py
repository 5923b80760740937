"""A note beside RocksDB's files of how far they had come.

RocksDB takes a damaged length in its write-ahead log or its manifest for a write that a crash cut short. It
then opens without all that follows, so only a record outside those files can tell the two apart.
"""

from pathlib import Path

from msgspec import DecodeError, Struct, json
from xxhash import xxh3_64_hexdigest

_SIZE = 160  # always the same, so that the note is replaced by one write


class _Note(Struct, frozen=True):
    sequence: int = 0  # RocksDB's number of the latest durable write
    manifest: str = ""
    length: int = 0
    digest: str = ""  # of that many bytes; a manifest only grows


class Witness:
    def __init__(self, folder: Path) -> None:
        self._folder, self._file = folder, folder / "WITNESS"
        try:
            self._note = json.decode(self._file.read_bytes(), type=_Note)
        except (FileNotFoundError, DecodeError):  # a new store, a checkpoint, or a loss of power
            self._note = _Note()

    @property
    def sequence(self) -> int:
        return self._note.sequence

    def altered_manifest(self) -> Path | None:
        note, manifest = self._note, self._folder / self._note.manifest
        if not manifest.is_file():
            return None
        return None if xxh3_64_hexdigest(manifest.read_bytes()[: note.length]) == note.digest else manifest

    def record(self, sequence: int) -> None:
        note, manifest = self._note, self._folder / (self._folder / "CURRENT").read_text().strip()
        length, digest = manifest.stat().st_size, note.digest
        if (manifest.name, length) != (note.manifest, note.length):
            digest = xxh3_64_hexdigest(manifest.read_bytes()[:length])
        self._note = _Note(sequence, manifest.name, length, digest)
        with self._file.open("r+b" if self._file.exists() else "wb") as file:
            file.write(json.encode(self._note).ljust(_SIZE))
