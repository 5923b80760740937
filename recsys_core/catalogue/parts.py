"""Items fall into a fixed number of parts, which several workers divide among them."""

from recsys_core.text.terms import hashed

PARTS = 32
ALL_PARTS = frozenset(range(PARTS))
LEADING_PART = 0  # its worker also renews the rarities, and writes what comes from readers


def part_of(id: str) -> int:
    return hashed(id) % PARTS
