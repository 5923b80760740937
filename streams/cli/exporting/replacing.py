"""Replacing a file so that it is whole at every moment."""

import shutil
from pathlib import Path


def replace_file(path: Path, content: bytes) -> None:
    """A draft that an interruption leaves behind goes with the next write. Raises OSError."""
    draft = path.with_name(f".{path.name}.new")
    draft.unlink(missing_ok=True)  # were it a link, writing to it would change another file
    try:
        with draft.open("xb") as file:
            file.write(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
