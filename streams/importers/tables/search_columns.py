"""Finding the table of queries in a Search Console export, whose headers are in the user's language."""

import re
from collections.abc import Sequence
from typing import Literal

from schemas.spelling import fold
from streams.importers.tables.sheets import Row
from streams.importers.values import small_number, whole_number

Column = Literal["query", "url", "clicks", "impressions", "ctr", "position", "sum_position", "other"]
Columns = dict[Column, int]

# Parts of headers in the most used languages. The first that fits names a column.
_HEADERS: dict[Column, str] = {
    # BigQuery's export: the sum of positions that count from 0.
    "sum_position": r"^sum[_ ](top[_ ])?position$",
    "ctr": r"ctr|rate|taux|%|率|율",
    "query": r"quer[iy]|keyword|search term|requête|suchanfrage|consulta|zoekopdracht|zapytani|sorgu"
    r"|запрос|запит|查询|查詢|クエリ|검색어|طلبات البحث|שאילת|क्वेरी|ข้อความค้นหา",
    "clicks": r"[ck]li[ck]|cliq|tıklama|клик|点击|點擊|クリック|클릭",
    "impressions": r"impres|vertoning|wyświetl|gösterim|показ|展示|曝光|表示回数|노출",
    "position": r"posi[tcçz]|pozy|konum|позиц|排名|掲載順位|순위",
    "url": r"\bpag[ei]|página|\burl|seite|网页|網頁|ページ|페이지",
    # Countries, devices and kinds of result; elsewhere their capital letters tell them from queries.
    "other": r"countr|device|appearance|国|國|地区|设备|裝置|呈现|外觀|デバイス|見え方|국가|기기"
    r"|بلد|جهاز|مظهر|מדינה|מכשיר|देश|डिवाइस|ประเทศ|อุปกรณ์"
    r"|کشور|دستگاه|ملک|দেশ|ডিভাইস|நாடு|சாதனம்|దేశం|രാജ്യം|ದೇಶ|દેશ|ქვეყანა|አገር",
}
_USUAL_ORDER: tuple[Column, ...] = ("query", "clicks", "impressions", "ctr", "position")
_LINK_OR_DATE = re.compile(r"https?://|\d{4}\D{1,2}\d\d?\D{1,2}\d\d?\b|\d\d?[./]\d\d?[./]\d{2,4}$")


class ComparisonError(ValueError):
    """The table has each figure twice."""


def columns_of(header: Sequence[str], rows: Sequence[Row]) -> Columns | None:
    """Where each column is, if this is the header of a table of queries."""
    kinds = [column_kind(cell) for cell in header]
    named: Columns = {kind: kinds.index(kind) for kind in kinds if kind}
    if "query" in named and kinds[1:3] in (["clicks"] * 2, ["impressions"] * 2):
        raise ComparisonError
    if _in_usual_order(header, kinds) and _rates_fit(rows) and (kinds[0] or _are_queries(rows)):
        return {kind: place for place, kind in enumerate(_USUAL_ORDER)}
    return named if "query" in named and named.keys() & {"clicks", "impressions"} else None


def _in_usual_order(header: Sequence[str], kinds: Sequence[Column | None]) -> bool:
    """In most languages only the order can tell. English headers are taken at their word."""
    if len(header) != len(_USUAL_ORDER) or fold(header[1]) == "clicks" or _rates_fit([Row(0, [*header])]):
        return False
    allowed = ({"query"}, {"clicks"}, {"impressions"}, {"ctr", "clicks", "impressions"}, {"position"})
    return all(kind is None or kind in fitting for kind, fitting in zip(kinds, allowed, strict=True))


def names_queries(header: Sequence[str]) -> bool:
    return "query" in map(column_kind, header)


def column_kind(header: str) -> Column | None:
    text = fold(header)
    if len(text) >= 80 or text.startswith("is_"):  # BigQuery's flags, such as is_anonymized_query
        return None
    return next((kind for kind, parts in _HEADERS.items() if re.search(parts, text)), None)


def _rates_fit(rows: Sequence[Row]) -> bool:
    """Whether the fourth column is the second divided by the third, as a percentage or a fraction."""
    fitting = 0
    for _, cells in rows:
        try:
            share = (whole_number(cells[1]) or 0) / (whole_number(cells[2]) or 1)
            given = small_number(re.sub("[%٪％]", "", cells[3]))
        except (ValueError, IndexError):
            continue
        as_fraction = given is not None and "%" not in cells[3] and abs(given - share) <= 0.0051
        fitting += as_fraction or (given is not None and abs(given - 100 * share) <= 0.51)
    return 2 * fitting > len(rows)


def _are_queries(rows: Sequence[Row]) -> bool:
    """Search Console writes queries in lower case."""
    others = sum(bool(_LINK_OR_DATE.match(cells[0])) or cells[0] != cells[0].lower() for _, cells in rows)
    return 2 * others < len(rows)
