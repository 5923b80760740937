"""Joining shared pairs of characters into the stretches of text that they cover, with no dictionary."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise

import regex

from recsys_core.text.characters import Characters
from recsys_core.text.scripts import characters_in, runs_in
from recsys_core.text.terms import paired

# A change of script ends a word. Hiragana is left out, since it mostly writes endings and particles.
_IN_ONE_SCRIPT = regex.compile(
    r"(?P<katakana>\p{Kana}[\p{Kana}\u30fc]*)|(?P<hangul>\p{Hangul}+)|(?P<han>\p{Han}+)"
    r"|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+"
)
_CHINESE_PARTICLES = regex.compile("[的了是]")
_SHORTEST_OF_AN_ALPHABET = 4  # in Thai and its like, fewer characters are about a syllable
_LONGEST = 40


def stretches(characters: Characters, products: Mapping[int, float], language: str) -> list[str]:
    """The heaviest first."""
    hashes = paired(characters.hashes[:-1], characters.hashes[1:]).tolist()
    pairs = zip(pairwise(characters_in(characters.text)), hashes, strict=True)
    shared = {pair: products[term] for pair, term in pairs if term in products}
    runs = " ".join(map("".join, runs_in(characters.text)))
    if language.startswith("zh"):
        runs = _CHINESE_PARTICLES.sub(" ", runs)
    neighbours = defaultdict[str, list[tuple[str, str]]](list)
    for match in _IN_ONE_SCRIPT.finditer(runs):
        run = ["", *characters_in(match[0]), ""]
        for start, end in _spans([pair in shared for pair in pairwise(run[1:-1])], match.lastgroup):
            stretch = "".join(run[start + 1 : min(end, start + _LONGEST) + 1]) + "…" * (
                end > start + _LONGEST
            )
            neighbours[stretch].append((run[start], run[end + 1]))
    whole = (one for one, around in neighbours.items() if len(one) > 2 or not _is_cut(around))
    return sorted(whole, key=lambda one: -sum(shared.get(pair, 0) for pair in pairwise(characters_in(one))))


def _spans(are_shared: list[bool], script: str | None) -> Iterator[tuple[int, int]]:
    """Where the characters start and end that may be a word, given which of a run's pairs are shared."""
    if script == "katakana":  # the run is a word, whose common pairs may not be among the keywords
        if 2 * sum(are_shared) > len(are_shared):
            yield 0, len(are_shared) + 1
        return
    start = 0
    for is_shared, pairs in groupby(are_shared):
        length = len(list(pairs)) + 1
        is_long = script or length >= min(_SHORTEST_OF_AN_ALPHABET, len(are_shared) + 1)
        if is_shared and is_long and not (script == "hangul" and start):  # particles follow a Korean word
            yield start, start + length
        start += length - 1


def _is_cut(neighbours: list[tuple[str, str]]) -> bool:
    """A pair that comes again and again, and always beside the same character, is part of a longer word."""
    return len(neighbours) > 1 and any(
        side[0] and len(set(side)) == 1 for side in zip(*neighbours, strict=True)
    )
