"""Finding a site's Markdown files. Their paths start at the generator's root."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from streams.importers.static.generator import MARKDOWN_SUFFIXES, Generator


def from_root(generator: Generator, file: Path) -> PurePosixPath:
    return PurePosixPath(Path(os.path.relpath(file, generator.root)).as_posix())


def as_text(path: object) -> str:
    """A file's name need not be Unicode."""
    return str(path).encode(errors="replace").decode()


def is_markdown(name: str) -> bool:
    return name.lower().endswith(MARKDOWN_SUFFIXES) and name[0] != "."


class Walk:
    def __init__(
        self, generator: Generator, starts: list[Path], fail: Callable[[OSError], None] | None = None
    ) -> None:
        self._generator, self._fail = generator, fail
        self.changed = 0.0  # when a page last came, went or changed, or the settings did
        self.skipped: list[PurePosixPath] = []  # folders
        self.others: list[PurePosixPath] = []  # files
        found = (file for start in starts for file in (self._below(start) if start.is_dir() else [start]))
        self.files = sorted({from_root(generator, file) for file in found})

    def _below(self, start: Path) -> Iterator[Path]:
        for folder, subfolders, names in os.walk(start, onerror=self._fail):
            telling = [name for name in names if is_markdown(name) or name.startswith("_config.")]
            times = (Path(folder, name).lstat().st_mtime for name in ("", *telling))
            self.changed = max(self.changed, *times)
            path = from_root(self._generator, Path(folder))
            entered = [
                n for n in subfolders if self._generator.enters(path / n) and not Path(folder, n).is_symlink()
            ]
            self.skipped += [path / name for name in {*subfolders} - {*entered}]
            subfolders[:] = entered
            self.others += [path / name for name in names if not is_markdown(name)]
            yield from (Path(folder, name) for name in names if is_markdown(name))
