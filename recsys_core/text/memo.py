"""Remembering what was worked out for a word, since most of a text's words were in the texts before it."""

from collections.abc import Callable, Iterable
from typing import ClassVar

_MOST_BYTES = 64 * 2**20
_ENTRY_BYTES = 130  # beside those of its key and value

Work = Callable[[str, str], bytes]


def remembered(work: Work, chunks: Iterable[str], language: str) -> list[bytes]:
    """`work(chunk, language)` for each chunk."""
    if (memo := _Memo.all.get((work, language))) is None:
        memo = _Memo.all[work, language] = _Memo(work, language)
    return list(map(memo.__getitem__, chunks))


class _Memo(dict[str, bytes]):
    """Several times faster than `lru_cache`. Threads need no lock: a race only repeats some work."""

    all: ClassVar[dict[tuple[Work, str], "_Memo"]] = {}
    room: ClassVar[list[int]] = [
        _MOST_BYTES
    ]  # in a list, since setting a class's attribute slows its lookups

    def __init__(self, work: Work, language: str) -> None:
        self._work, self._language = work, language

    def __missing__(self, chunk: str) -> bytes:
        found = self[chunk] = self._work(chunk, self._language)
        self.room[0] -= _ENTRY_BYTES + 2 * len(chunk) + len(found)
        if self.room[0] < 0:  # the common words are back after a few texts
            self.room[0] = _MOST_BYTES
            self.all.clear()
        return found
