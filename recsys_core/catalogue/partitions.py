"""Items and readers fall into a fixed number of partitions, which several workers divide among them."""

from recsys_core.text.terms import hashed

PARTITIONS = 32
ALL_PARTITIONS = frozenset(range(PARTITIONS))
LEADING_PARTITION = 0  # its owner also does what must be done once: rarities, training, trending


def partition_of_item(id: str) -> int:
    return hashed(id) % PARTITIONS


def partition_of_reader(reader_hash: bytes) -> int:
    return reader_hash[0] % PARTITIONS
