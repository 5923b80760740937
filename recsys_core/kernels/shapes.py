"""The bundles of arrays that kernels take."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

Array = NDArray[Any]


class Columns(NamedTuple):
    """The index by row. The first three have a line for each signal."""

    codes: Array  # a number for the MIME type, language and type
    counts: Array  # of categories, labels and collections
    sketch: Array  # bytes that do for a bound: each code's lowest, then 255 / sqrt(count), rounded up
    dates: Array
    slots: Array  # each row's place among the sums of keywords
    vectors: Array
    steps: Array  # what one unit of a row's int8 vector stands for
    errors: Array  # the length of what that vector has lost


class Probe(NamedTuple):
    """One item against all rows. An array is empty where its signal does not count."""

    size: int
    codes: Array
    counts: Array
    shared: Array  # for each row, how many names of each kind it shares
    date: float
    keywords: Array  # exact sums, by slot
    vector: Array
    dots: Array  # of the rounded vectors
    step: float
    error: float


class Rules(NamedTuple):
    """Those of a context."""

    shares: Array  # in the order of SIGNALS
    date_scale: float
    boosts: Array


class Dictionary(NamedTuple):
    """A hash table from terms to their postings, which lie side by side in a pool."""

    terms: Array  # 0 in an empty place
    spans: Array  # start and length
    slots: Array
    weights: Array
    used: Array  # how many places of the table, and how much of the pool
