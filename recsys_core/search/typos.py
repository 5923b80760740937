"""What a word might have been, had one key not slipped."""

import unicodedata
from functools import cache
from string import ascii_lowercase

from recsys_core.search.terms import around_a_gap
from recsys_core.text.accents import without_accents

_SHORTEST, _LONGEST = 4, 30  # in a shorter word, nearly any change makes another word
_BLOCK = 128  # Unicode keeps the letters of an alphabet within about this many code points
_MOST_BLOCKS = 2


def respellings(word: str) -> set[str]:
    """With one letter added, dropped or changed, or two swapped. A number is taken as it is."""
    if not _SHORTEST - 1 <= len(word) <= _LONGEST or any(map(str.isdigit, word)):
        return set()
    blocks = sorted({ord(letter) // _BLOCK for letter in word})[:_MOST_BLOCKS]
    letters = "".join(map(_alphabet, blocks))
    cuts = [(word[:at], word[at:]) for at in range(len(word) + 1)]
    found = {head + letter + tail for head, tail in cuts for letter in letters}
    if len(word) >= _SHORTEST:
        found.update(head + letter + tail[1:] for head, tail in cuts[:-1] for letter in ["", *letters])
        found.update(head + tail[1] + tail[0] + tail[2:] for head, tail in cuts[:-2])
    return found - {word}


def other_pairs(run: list[str], at: int) -> set[str]:
    """The same for the pair of characters that starts there, in a script without spaces."""
    first, second = run[at : at + 2]
    found = {around_a_gap(first, second), *([second + first] if len(run) > 2 else [])}
    for start in range(max(0, at - 1), min(at + 1, len(run) - 2)):
        found |= {run[start] + run[start + 2], around_a_gap(run[start], run[start + 2])}
    return found


@cache
def _alphabet(block: int) -> str:
    """It comes from Unicode and not from the items, so a hidden item cannot change it."""
    if not block:
        return ascii_lowercase
    characters = map(chr, range(block * _BLOCK, (block + 1) * _BLOCK))
    return "".join(
        one
        for one in characters
        if unicodedata.category(one)[0] in "LM" and without_accents(one.casefold()) == one
    )
