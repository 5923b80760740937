"""The bundles of arrays that kernels take."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# What a reader did with one item in one visit.
OBSERVATION = np.dtype(
    [
        ("item", "<u8"),  # the hash of its id
        ("at", "<f8"),
        ("outcome", "<f4"),
        ("weight", "<f4"),
        ("visit", "<u4"),
        ("seen", "?"),  # only shown
        ("decisive", "?"),  # a rating or a dismissal
        ("first", "?"),  # the reader's first positive one of this item
    ]
)
POSITIVE = 0.5  # the least outcome of a positive observation
# An observation that is counted, or with `times` -1 taken back.
COUNT = np.dtype([("item", "<u8"), ("at", "<f8"), ("outcome", "<f4"), ("first", "?"), ("times", "i1")])
SHOWN = -1.0  # its outcome, if the item was only shown
# A read that pairs with the `reach` steps before it. A negative reach takes those pairs back.
STEP = np.dtype([("item", "<u8"), ("at", "<f8"), ("reach", "i1")])
# A first read, as the panel keeps it.
READ = np.dtype([("item", "<u8"), ("at", "<f8"), ("outcome", "<f4")])


class Reads(NamedTuple):
    """Several readers' first reads of visible items, oldest first."""

    keys: Array  # of the readers, as the panel knows them
    bounds: Array  # reader n has those from `bounds[n]` to `bounds[n + 1]`
    rows: Array
    times: Array
    outcomes: Array


class ReadsByItem(NamedTuple):
    """The same reads by the row of their item."""

    bounds: Array
    readers: Array
    reads: Array  # the place of each among those by reader


class Scores(NamedTuple):
    """What a source has found for each of several readers."""

    bounds: Array
    rows: Array
    values: Array  # a column for each of its scores
    because: Array  # the read that led to each, as a row, or -1


class Columns(NamedTuple):
    """The index by row. `codes`, `counts`, `sketch`, `term_steps` and `standing` have several lines."""

    codes: Array  # a number for the MIME type, language and type
    counts: Array  # of categories, labels and collections
    sketch: Array  # bytes that do for a bound: each code's lowest, then 255 / sqrt(count), rounded up
    dates: Array
    term_steps: Array  # those of the keywords, the title, the links and the body
    standing: Array  # what a row has as a candidate for anyone: its prominence and its length
    vectors: Array
    steps: Array  # what one unit of a row's int8 vector stands for
    errors: Array  # the length of what that vector has lost
    tails: Array  # its last three quarters
    tail_lengths: Array


class Probe(NamedTuple):
    """One item against all rows. An array is empty where its signal does not count."""

    size: int
    codes: Array
    counts: Array
    shared: Array  # for each row, how many names of each kind it shares
    date: float
    # Exact products of levels, by row.
    keywords: Array
    own_title: Array  # against the row's body
    their_title: Array  # against the item's body
    shared_links: Array
    direct_links: Array
    term_steps: Array
    standing: Array
    vector: Array
    dots: Array  # of the rounded vectors
    step: float
    error: float
    tail: Array  # unless the dots include it
    tail_length: float


class Rules(NamedTuple):
    """Those of a context."""

    shares: Array  # in the order of SIGNALS
    link_shares: Array
    date_scale: float
    boosts: Array


class Dictionary(NamedTuple):
    """A hash table from terms to their postings, which lie side by side in a pool.

    A common term has a line of levels by row instead, which is read many rows at a time.
    """

    terms: Array  # 0 in an empty place
    spans: Array  # start and length; a common term's start is its line's number with the bits inverted
    pool: Array  # a slot in the high bits, and a level in the low seven
    lines: Array
    owners: Array  # the row of each slot, or a negative number
    used: (
        Array  # how many places of the table, how much of the pool and how many spare slots; all spare slots
    )


# A posting of the search index has 16 bits: the item's place in its segment, then the term's level there.
PLACE_AND_LEVEL_BITS, LEVEL_BITS = 16, 4
LEVEL_COUNTS = (0, 1, 2, 3, 5, 8, 14, 28)  # a term with level n occurs at least this often
IN_TITLE = len(LEVEL_COUNTS)  # added to the level


class Segment(NamedTuple):
    """The inverted postings of some items. Only `rows` ever changes."""

    keys: Array  # of the terms, ascending
    starts: Array  # term n has the postings from `starts[n]` to `starts[n + 1]`
    postings: Array
    rows: Array  # by place; -1 once the item has changed or gone


class Probes(NamedTuple):
    """Terms to look up."""

    keys: Array
    languages: Array  # the code of the only language in which each counts, or -1
    words: Array  # the word of the query that each stands for
    closeness: Array  # how well it does, from 1 to 15
