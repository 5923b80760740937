"""The checksums of a model version's files, in the format of `sha256sum`."""

from hashlib import file_digest
from pathlib import Path

from schemas.errors import DamagedStoreError

_NAME = "SHA256SUMS"


def write_checksums(folder: Path) -> None:
    files = sorted(file for file in folder.rglob("*") if file.is_file() and file.name != _NAME)
    lines = (f"{_checksum(file)}  {file.relative_to(folder).as_posix()}\n" for file in files)
    (folder / _NAME).write_text("".join(lines), encoding="utf-8")


def check_files(folder: Path, saved_models: bool = True) -> None:
    """Serving reads no SavedModel, and they are large. A version of format 1 has no checksums."""
    listing = folder / _NAME
    for line in listing.read_text("utf-8", "replace").splitlines() if listing.exists() else ():
        checksum, _, name = line.partition("  ")
        file = folder / name
        if (saved_models or "/" not in name) and not (file.is_file() and _checksum(file) == checksum):
            raise DamagedStoreError(f"{file} is damaged; run `seealso train`, or restore a backup")


def _checksum(file: Path) -> str:
    with file.open("rb") as content:
        return file_digest(content, "sha256").hexdigest()
