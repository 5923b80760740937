"""Search Console's export, in the forms in which people have it."""

import json
import zipfile

import pytest
from openpyxl import Workbook

from schemas import limits
from schemas.errors import SeealsoError
from streams.importers.files import EventFile

HEADER = "Top queries,Clicks,Impressions,CTR,Position"
ROWS = "ferry times,1200,3600,33.33%,2.5\nnight bus,0,12,0%,31\n"
EXPECTED = [("ferry times", 1200, 3600, 2.5), ("night bus", 0, 12, 31)]
COUNTRIES = "Country,Clicks,Impressions,CTR,Position\nNorway,5,10,50%,3\n"
PAGES = "Top pages,Clicks,Impressions,CTR,Position\nhttps://example.org/ferry,5,10,50%,3\n"


def saved(tmp_path, text, name="Queries.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


def zipped(tmp_path, members):
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return tmp_path / "export.zip"


def read(path, fields=("query", "clicks", "impressions", "position")):
    return [found.fault or tuple(map(json.loads(found.raw).get, fields)) for found in EventFile(path)]


@pytest.mark.parametrize(
    "header",
    [
        HEADER,
        "Principais consultas,Cliques,Impressões,CTR,Posição",
        "Häufigste Suchanfragen,Klicks,Impressionen,Klickrate,Position",
        "熱門查詢項目,點擊,曝光,點閱率,排序",
        "上位のクエリ,クリック数,表示回数,CTR,掲載順位",
        "인기 검색어,클릭수,노출,CTR,게재 순위",
        "Suosituimmat kyselyt,Klikkaukset,Näyttökerrat,Klikkausprosentti,Sijainti",
        "Κορυφαία ερωτήματα,Κλικ,Εμφανίσεις,CTR,Θέση",
        "طلبات البحث الأكثر رواجًا,النقرات,عدد الظهور,نسبة النقر إلى الظهور,موضع",
    ],
)
def test_headers_in_any_language(tmp_path, header):
    assert read(saved(tmp_path, f"{header}\n{ROWS}")) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{HEADER}\n{ROWS}".replace("\n", "\r\n"),
        f"Queries in May\n\n{HEADER}\n{ROWS},,,,\nTotal,1200,3612,33%,\n",
        f'{HEADER}\nferry times,"1,200","3,600",33.33%,2.5\nnight bus,0,12,0%,31',
        f'{HEADER}\nferry times,1\u202f200,3\xa0600,"33,33\xa0%","2,5"\nnight bus,0,12,0 %,31',
        f"sep=;\n{HEADER.replace(',', ';')}\nferry times;1.200;3.600;33,33 %;2,5\nnight bus;0;12;0 %;31,0",
        f"{HEADER}\n{ROWS}".replace(",", "\t"),
        "Position,Query,Note,Impressions,Clicks\n2.5,ferry times,ok,3600,1200\n31,night bus,,12,0",
        "Query,Date,Clicks,Impressions,Position\nferry times,2025-05-01,200,1800,2\n"
        "night bus,2025-05-01,0,12,31\nFerry times,2025-05-02,1000,1800,3",
    ],
)
def test_files_as_spreadsheets_save_them(tmp_path, text):
    assert read(saved(tmp_path, text)) == EXPECTED


def test_the_queries_are_found_in_a_zip_whatever_its_names_and_order(tmp_path):
    def finnish(first, rows):
        return f"{first},Klikkaukset,Näyttökerrat,CTR,Sijainti\n{rows}"

    members = {
        "__MACOSX/._Kyselyt.csv": b"\0\xff",
        "Kaavio.csv": finnish("Päivä", "2025-05-01,5,10,50%,3"),
        "Maat.csv": finnish("Maa", "Norja,5,10,50%,3"),
        "Sivut.csv": finnish("Sivut", "https://example.org/,5,10,50%,3"),
        "国.csv": "国,クリック数,表示回数,CTR,掲載順位\n日本,5,10,50%,3",
        "Kyselyt.csv": finnish("Kyselyt", ROWS),
    }
    assert read(zipped(tmp_path, members)) == EXPECTED


@pytest.mark.parametrize(
    ("filter", "url"),
    [
        ("Page,+/ferry", "https://example.org/ferry"),
        ("Page,-/tags/", "https://example.org/ferry"),
        ("Sivu,+/Ferry", "https://example.org/ferry"),
        ("Date,Last 7 days", None),
        ("Query,+example", None),
        ("Kysely,+t", None),
    ],
)
def test_an_export_for_one_page_gives_its_rows_that_url(tmp_path, filter, url):
    members = {
        "Queries.csv": f"{HEADER}\n{ROWS}",
        "Pages.csv": PAGES,
        "Filters.csv": f"Filter,Value\n{filter}",
    }
    assert read(zipped(tmp_path, members), ["url"]) == [(url,), (url,)]


def test_a_query_filter_that_is_also_in_the_domain_leaves_the_whole_site(tmp_path):
    members = {
        "Queries.csv": f"{HEADER}\nexample news,1,2,50%,3",
        "Pages.csv": f"{PAGES}https://example.org/bus,5,10,50%,3",
        "Filters.csv": "Filter,Value\nQuery,+example",
    }
    assert read(zipped(tmp_path, members), ["query", "url"]) == [("example news", None)]
    with pytest.raises(SeealsoError, match="filtered to 2 pages"):
        read(zipped(tmp_path, members | {"Filters.csv": "Filter,Value\nPage,+example"}))


@pytest.mark.parametrize("column", ["sum_position", "sum_top_position"])
def test_bigquery_sums_positions_that_count_from_zero(tmp_path, column):
    rows = [
        f"data_date,site_url,is_anonymized_query,query,impressions,clicks,{column}",
        "2025-05-01,sc-domain:example.org,false,ferry times,1000,200,0",
        "2025-05-01,sc-domain:example.org,true,,50,5,700",
        "2025-05-02,sc-domain:example.org,false,ferry times,2600,1000,5400",
        "2025-05-02,sc-domain:example.org,false,night bus,12,0,360",
    ]
    assert read(saved(tmp_path, "\n".join(rows))) == EXPECTED


@pytest.mark.parametrize(("label", "rows"), [("Yhteensä", 2), ("合計", 2), ("total eclipse", 3)])
def test_a_last_row_with_the_sums_is_no_query(tmp_path, label, rows):
    assert len(read(saved(tmp_path, f"{HEADER}\n{ROWS}{label},1200,3612,33.22%,3"))) == rows


def test_headers_that_we_know_count_before_the_usual_order(tmp_path):
    text = "Keyword,Impressions,Clicks,CTR,Cost\nferry,100,10,10%,2"
    assert read(saved(tmp_path, text)) == [("ferry", 10, 100, None)]


def test_the_workbook(tmp_path):
    workbook = Workbook()
    workbook.active.append(["Filter", "Value"])
    sheet = workbook.create_sheet("Ερωτήματα")
    for row in (["α", "β", "γ", "δ", "ε"], ["ferry times", 1200.0, 3600, 0.3333, 2.5], [1984, 0, 12, 0, 31]):
        sheet.append(row)
    workbook.save(tmp_path / "export.xlsx")
    assert read(tmp_path / "export.xlsx") == [EXPECTED[0], ("1984", 0, 12, 31)]


def test_a_bad_row_is_named_and_stops_no_other(command):
    saved(command.folder, f"{HEADER}\nvague,1.2K,5,1%,2\nsplit,1,3,33,33 %,2\n{ROWS}")
    done = command.run("import", "Queries.csv", "--json", status=1)
    assert json.loads(done.stdout) == {"accepted": 2, "rejected": 2}
    assert "Queries.csv:2: clicks: '1.2K' is not a whole number" in done.stderr
    assert "Queries.csv:3: has 6 cells under 5 headers" in done.stderr


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", COUNTRIES, "no queries"),
        ("a.csv", PAGES, "no queries"),
        ("a.csv", "fruit,crates,weight,price,shelf\napple,3,40,2.5,1\n", "its columns are 'fruit', 'crates'"),
        ("a.csv", "Campaign,Clicks,Impressions,CTR,Cost\nspring,1,2,50%,450", "no queries"),
        (
            "a.csv",
            "日付,クリック数,表示回数,CTR,掲載順位\n2025/05/01,1,2,50%,4",
            "no queries",
        ),
        ("a.csv", "", "it is empty$"),
        ("a.csv", "\ufeff\n,,\n", "it is empty$"),
        (
            "a.csv",
            "# All users\n\nPage path and screen class,Views,Active users\n/a/,9,4",
            "totals for each page",
        ),
        ("a.csv", "name,visitors,pageviews,bounce_rate\n/a/,4,9,50", "totals for each page"),
        ("a.zip", b"PK\5\6" + bytes(18), "no CSV file"),
        ("a.csv", "Top queries,May Clicks,April Clicks\nferry,1,2", "Compare off"),
        ("a.csv", f"{HEADER}\nfähre,1,2,50%,1".encode("cp1252"), "not UTF-8"),
        ("a.zip", "text", "not a zip"),
        ("a.xlsx", b"PK\5\6" + bytes(18), "not an Excel workbook"),
        ("a.ods", "", "save it as .xlsx"),
    ],
)
def test_another_file_gets_a_message_that_says_so(tmp_path, name, text, cause):
    with pytest.raises(SeealsoError, match=cause):
        read(saved(tmp_path, text, name))


def test_a_zip_that_unpacks_past_the_limit_is_refused(tmp_path):
    with pytest.raises(SeealsoError, match="128 MiB"):
        read(zipped(tmp_path, {"Queries.csv": bytes(limits.TABLE_BYTES + 1)}))
