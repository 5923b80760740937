"""Joining shared pairs of characters into the stretches of text that they cover, with no dictionary."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise, takewhile
from typing import NamedTuple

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
_LONGEST, _ENOUGH = 40, 3


class _Place(NamedTuple):
    run: list[str]
    start: int
    end: int


def stretches(characters: Characters, products: Mapping[int, float], language: str) -> list[str]:
    """The heaviest first."""
    hashes = paired(characters.hashes[:-1], characters.hashes[1:]).tolist()
    pairs = zip(pairwise(characters_in(characters.text)), hashes, strict=True)
    shared = {pair: products[term] for pair, term in pairs if term in products}
    runs = " ".join(map("".join, runs_in(characters.text)))
    if language.startswith("zh"):
        runs = _CHINESE_PARTICLES.sub(" ", runs)
    found = defaultdict[tuple[str, ...], list[_Place]](list)
    for match in _IN_ONE_SCRIPT.finditer(runs):
        run = characters_in(match[0])
        for start, end in _spans([pair in shared for pair in pairwise(run)], match.lastgroup):
            if match.lastgroup == "hangul":  # the rest is particles
                run = run[:end]
            found[tuple(run[start:end])].append(_Place(run, start, end))
    heaviest = sorted(found, key=lambda one: -sum(shared.get(pair, 0) for pair in pairwise(one)))
    completed = [_completed(found[one]) for one in heaviest]
    if sum(map(bool, completed)) < _ENOUGH:  # a short text cannot show where its words end
        completed = [whole or one for whole, one in zip(completed, heaviest, strict=True)]
    return ["".join(one[:_LONGEST]) + "…" * (len(one) > _LONGEST) for one in completed if one]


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


def _completed(places: list[_Place]) -> tuple[str, ...]:
    """The stretch up to where its run ends or its neighbours vary, as a word's do. Empty if far off."""
    run, start, end = places[0]
    room = end - start if len(places) > 1 else 0
    before = _common_length([one.run[max(0, one.start - room - 1) : one.start][::-1] for one in places])
    after = _common_length([one.run[one.end : one.end + room + 1] for one in places])
    return tuple(run[start - before : end + after]) if before + after <= room else ()


def _common_length(sides: list[list[str]]) -> int:
    return len(list(takewhile(lambda characters: len(set(characters)) == 1, zip(*sides, strict=False))))
