"""What people searched for before they came, and which queries concern a label or a page."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from recsys_core.catalogue.addresses import Address
from recsys_core.catalogue.record import Stamp
from recsys_core.text.scripts import whole_words
from schemas.spelling import fold


class SearchRow(Struct, frozen=True, array_like=True):
    stamp: Stamp
    query: str
    url: str | None
    clicks: int
    impressions: int
    position: float | None


class Demand(NamedTuple):
    """All rows of one query together."""

    query: str
    clicks: int
    impressions: int
    position: float | None


def contains(words: tuple[str, ...], part: tuple[str, ...]) -> bool:
    return bool(part) and f" {' '.join(part)} " in f" {' '.join(words)} "


def mean_position(rows: Iterable[tuple[float | None, int | None]]) -> float | None:
    """Of positions and their impressions."""
    placed = [(position, impressions or 1) for position, impressions in rows if position]
    return round(sum(p * n for p, n in placed) / sum(n for _, n in placed), 2) if placed else None


class Searches:
    """Queries are known by their folded form."""

    def __init__(self, rows: Iterable[SearchRow] = ()) -> None:
        self.rows: dict[str, dict[str | None, SearchRow]] = {}
        self._page_clicks: defaultdict[str, int] = defaultdict(int)
        self._by_word: defaultdict[str, set[str]] = defaultdict(set)
        self._by_path: defaultdict[str, set[tuple[str, str]]] = defaultdict(set)
        for row in rows:
            self.put(row)

    def put(self, row: SearchRow) -> int:
        """Return by how much the query's clicks have changed."""
        query = fold(row.query)
        rows = self.rows.setdefault(query, {})
        before, old, rows[row.url] = self.clicks(query), rows.get(row.url), row
        for word in whole_words(query):
            self._by_word[word].add(query)
        if row.url:
            self._page_clicks[query] += row.clicks - (old.clicks if old else 0)
            self._by_path[Address.of(row.url).path].add((query, row.url))
        return self.clicks(query) - before

    def clicks(self, query: str) -> int:
        """The row for the whole site already includes those for its pages."""
        site = self.rows[query].get(None)
        return max(site.clicks if site else 0, self._page_clicks.get(query, 0))

    def demand(self, query: str) -> Demand:
        rows = [row for row in self.rows[query].values() if row.url]
        if (site := self.rows[query].get(None)) and (site.clicks, site.impressions) >= (
            sum(row.clicks for row in rows),
            sum(row.impressions for row in rows),
        ):
            rows = [site]
        position = mean_position((row.position, row.impressions) for row in rows)
        spelled = max(rows, key=lambda row: row.stamp).query
        impressions = sum(row.impressions for row in rows)
        return Demand(spelled, self.clicks(query), impressions, position)

    def containing(self, label: str) -> list[str]:
        """The queries that have the label as whole words."""
        words = whole_words(label) if self.rows else ()
        fewest = min((self._by_word.get(word, set()) for word in words), key=len, default=set())
        return [query for query in fewest if len(words) == 1 or contains(whole_words(query), words)]

    @property
    def names_pages(self) -> bool:
        return bool(self._by_path)

    def leading_to(self, url: str) -> list[tuple[str, SearchRow]]:
        """The queries that found this page, each with its row."""
        address = Address.of(url)
        near = self._by_path.get(address.path, ())
        return [
            (query, self.rows[query][found]) for query, found in near if Address.of(found).matches(address)
        ]
