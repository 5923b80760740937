"""A text as an array of code points: where its words part, and the characters of scripts without spaces."""

from functools import reduce
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from recsys_core.text.accents import without_accents
from recsys_core.text.scripts import characters_in, is_spaced, normalised
from recsys_core.text.terms import Hashes, hashed, paired

BREAK = "\0"  # between spaces, it keeps the words on either side from being a pair

# What is known of a code point.
_KNOWN, _IN_WORDS, _UNSPACED, _MARK, _ACCENT, _UNSTABLE, IDEOGRAPH, HIRAGANA, KATAKANA = (
    1 << bit for bit in range(9)
)
_PATTERNS = {
    _IN_WORDS: regex.compile(rf"[\p{{L}}\p{{N}}\p{{M}}_+#{BREAK}]"),
    _MARK: regex.compile(r"^\p{M}"),
    _UNSTABLE: regex.compile(r"^$|[\u1100-\u11ff\u102e\u3099\u309a]"),  # it vanishes, or joins the one before
    IDEOGRAPH: regex.compile(r"\p{Han}"),
    HIRAGANA: regex.compile(r"\p{Hira}"),
    KATAKANA: regex.compile(r"[\p{Kana}\u30fc]"),
}
# Both are filled as code points turn up. Untouched pages take no memory.
_KINDS, _HASHES = np.zeros(0x110000, np.uint16), np.zeros(0x110000, np.uint64)
_ASCII = bytes(code if _PATTERNS[_IN_WORDS].match(chr(code)) else ord(" ") for code in range(256))


class Characters(NamedTuple):
    """One entry for each character with its marks. The hashes are 0 outside the scripts without spaces."""

    hashes: Hashes
    bare: Hashes  # without accents
    kinds: NDArray[np.uint16]
    text: str


def taken_apart(text: str) -> tuple[list[str], Characters | None]:
    """The chunks between spaces and punctuation, nearly all of them one word, and the other characters."""
    if text.isascii():
        return text.encode().translate(_ASCII).decode().split(), None
    codes, kinds, present = _looked_up(text)
    if present & _UNSTABLE:  # normalising is slow, and the chunks do it for themselves
        codes, kinds, present = _looked_up(text := normalised(text))
    spaced = np.where(kinds & _IN_WORDS, codes, np.uint32(ord(" ")))
    chunks = spaced.tobytes().decode("utf-32-le").split()
    if not present & _UNSPACED:
        return chunks, None
    hashes = bare = _HASHES.take(codes)
    if present & _MARK:
        starts = np.flatnonzero(kinds & _MARK == 0)
        bare, kinds = np.add.reduceat(hashes * (kinds & _ACCENT == 0), starts), kinds[starts]
        in_runs = kinds & _UNSPACED > 0
        hashes, bare = np.add.reduceat(hashes, starts) * in_runs, bare * in_runs
    return chunks, Characters(hashes, bare, kinds, text)


def hash_of_characters(text: str) -> int:
    """What pairing their entries in `Characters` gives."""
    return reduce(paired, (sum(map(hashed, one)) % 2**64 for one in characters_in(text))) % 2**64


def _looked_up(text: str) -> tuple[NDArray[np.uint32], NDArray[np.uint16], int]:
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    kinds = _KINDS.take(codes)
    if np.count_nonzero(kinds) < len(kinds):
        for code in set(codes[kinds == 0].tolist()):
            _learn(code)
        kinds = _KINDS.take(codes)
    return codes, kinds, int(np.bitwise_or.reduce(kinds))


def _learn(code: int) -> None:
    character, normal = chr(code), normalised(chr(code))
    kind = _KNOWN | sum(flag for flag, pattern in _PATTERNS.items() if pattern.search(normal))
    if not is_spaced(normal):
        kind = kind & ~_IN_WORDS | _UNSPACED
    if kind & (_UNSPACED | _MARK):
        kind |= _UNSTABLE * (normal != character) | _ACCENT * (not without_accents(character))
        _HASHES[code] = hashed(character)
    _KINDS[code] = kind  # last, since another thread may be reading
