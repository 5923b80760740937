"""Tables of items and feedback, with what people and other programs add to them."""

import json
import os
import threading
import zipfile

import pytest

from schemas.errors import UsageError
from schemas.flags import with_flags_applied
from streams.importers.files import EventFile, open_source
from tests.support.sources import write

NUMBERED = "id,title,url\n11,Harbour fees rise,/fees/\n12,A new choir,/choir/\n13,Bus strike,/bus/\n"
NAMED = "id,title\nfees,Harbour fees rise\nchoir,A new choir\nbus,Bus strike\n"


def read(path):
    source = open_source(path)
    return [found.fault or json.loads(found.raw) for found in source], " ".join(source.notes)


@pytest.fixture
def table(tmp_path):
    return lambda *lines: read(write(tmp_path, {"a.csv": "\n".join(lines)}))


@pytest.mark.parametrize(
    "text",
    [
        NUMBERED + "Total,3",
        NUMBERED + "Yhteensä,1250",
        NUMBERED + "合計,,3",
        NUMBERED + ",Итого,3",
        NUMBERED + "Total,3 articles",
        NUMBERED + "Printed on 3 May\nPage 1 of 1",
        NUMBERED + "\nPrinted by,Ann Lee",
        NUMBERED + "Source:,The archive",
        NUMBERED.replace("12,", "Culture\n12,"),
        NUMBERED.replace("13,", "Subtotal,2\n13,"),
        NAMED + "\nSum,1250\nMean,417",
        NAMED + "total,3",
        NAMED + ",\nSumme,1250",
        "title,url\nFees,/fees/\nChoir,/choir/\nBus,/bus/\nTotal,3",
        "title,id\nFees,1\nChoir,2\nBus,3\nTotal,3",
        "reader,item\n7,fees\n8,fees\n8,bus\nTotal,3",
    ],
)
def test_totals_and_remarks_are_left_out_and_named(table, text):
    events, notes = table(text)
    assert [type(event) for event in events] == [dict] * 3
    assert "as totals or remarks" in notes and "line " in notes


@pytest.mark.parametrize(
    "text",
    [
        NUMBERED + "14,Total,",
        NUMBERED + "14,,",
        NUMBERED + "\nTotal,Total buys a wind farm,/total/",
        NUMBERED + "Total,3,/total/",
        NAMED + "Total,Total",
        NAMED + "\nTotal,An oil firm grows",
        NAMED + "Orwell,1984",
        NAMED + "\norwell,1984",
        "title,id\nTotal,1\nFees,a\nChoir,3\n\nBus strike,4",
        "item,reader\nFees,1\nFees,2\nBus,3\nBus,4",
        "reader,item\nann,3\nbob,3\ncy,3\nDee,501",
        "reader,item\n\nann,3\n\nBob,4\n\nCy Young,fees\n\nDee,5",
        "reader,item,rating\nann,1,5\nBob,2,\nCy,3,4\nDee,3,4",
        "reader,item\nann,7\nbob,9\nCy,2\nDee,5",
        "id,title\nfees,Fees\nbus,Bus\nsequel,2\nchoir,Choir",
    ],
)
def test_an_item_that_resembles_a_total_stays(table, text):
    events, notes = table(text)
    assert [type(event) for event in events] == [dict] * 4 and not notes


def test_rows_after_a_total_or_an_empty_line_stay(table):
    events, notes = table("id,title\n1,Fees\n2,Bus\nTotal,2\nAnn Lee,A portrait")
    assert [event["id"] for event in events] == ["1", "2", "Ann Lee"] and "Total" in notes
    events, notes = table("reader,item\nann,7\n", *(f"Bob,{item}" for item in range(30)))
    assert [event["item"] for event in events] == ["7", *map(str, range(30))] and not notes


def test_a_last_item_without_an_id_is_still_rejected(table):
    assert table(NUMBERED + ",Late news")[0][3] == {"event": "publish", "id": None, "title": "Late news"}


@pytest.mark.parametrize(
    ("dates", "first"),
    [
        (["02/03/2024", "2024-01-01", "28/03/2024"], "2024-03-02T00:00:00"),
        (["2/3/2024 4:05 PM", "3/28/2024"], "2024-02-03T16:05:00"),
        (["02-03-2024", "28-03-2024"], "2024-03-02T00:00:00"),
        (["02.03.2024"], "2024-03-02T00:00:00"),
        (["02.03.2024", "03.28.2024"], "2024-02-03T00:00:00"),
    ],
)
@pytest.mark.parametrize("column", ["date", "published"])
def test_the_whole_column_tells_the_order_of_day_and_month(table, column, dates, first):
    events, notes = table(f"id,title,{column}", *(f"{id},News,{date}" for id, date in enumerate(dates)))
    assert first.startswith(events[0]["published_at"]) and len(events) == len(dates) and not notes


@pytest.mark.parametrize(
    ("dates", "cause"),
    [
        (["02/03/2024", "28/13/2024"], "none of its days is above 12"),
        (["02/03/2024", "28/03/2024", "03/29/2024"], "28/03/2024 in line 3 and 03/29/2024 in line 4"),
    ],
)
def test_a_column_that_proves_both_orders_or_neither_is_not_guessed(table, dates, cause):
    events, notes = table("id,title,date,expires_at", *(f"1,News,{date},30/01/2999" for date in dates))
    assert [event["published_at"] for event in events] == dates and cause in notes


def test_the_proof_may_come_at_the_end_of_a_long_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "a.csv")
    rows = [f"{id},{'word ' * 2_000},01/02/2024" for id in range(200)]
    text = "\n".join(["id,text,date", *rows, "200,Last,13/02/2024"])
    threading.Thread(target=pipe.write_text, args=[text], daemon=True).start()
    events, _ = read(pipe)
    assert [event["id"] for event in events] == [str(id) for id in range(201)]
    assert events[0]["published_at"].startswith("2024-02-01")


def test_other_names_for_the_action_and_the_time(table):
    [event], notes = table("interaction_type,user,article,event_time", "dismiss,7,fees,2024-03-02")
    assert (event["action"], event["at"], notes) == ("dismiss", "2024-03-02", "")


@pytest.mark.parametrize("more", ["", "feedback"])
def test_actions_under_an_unknown_name_refuse_the_table_before_its_first_row(tmp_path, more):
    text = f"reader,item,what,{more and 'event'}\n7,fees,view,{more}\n7,bus,Dismiss,{more}"
    with pytest.raises(UsageError, match=r"a\.csv:3: 'Dismiss' in the column 'what'"):
        next(iter(EventFile(write(tmp_path, {"a.csv": text}))))


def test_an_unread_column_of_feedback_is_named(table):
    [event], notes = table("reader,item,country", "7,fees,Norway")
    assert event["action"] == "view" and "counts as a view. Not read: 'country'" in notes


@pytest.mark.parametrize(
    ("column", "closed", "opened"),
    [
        ("Access level", "gold", "Public"),
        ("is_locked", "1", "0"),
        ("requiresLogin", "yes", ""),
        ("is_free", "false", "true"),
        ("audience", "Staff only", "everyone"),
        ("tier", "premium", "free"),
    ],
)
def test_a_restriction_that_is_not_understood_rejects_its_row(table, column, closed, opened):
    events, _ = table(f"id,title,draft,{column}", f"a,A,,{closed}", f"b,B,,{opened}", f"c,C,yes,{closed}")
    assert "seems to restrict" in events[0]
    assert [event["event"] for event in events[1:]] == ["publish", "unpublish"]


def test_a_target_group_hides_nothing(table):
    [event], notes = table("id,title,audience", "a,A,teachers")
    assert "contexts" not in event and "the column audience hides no post" in notes


def test_an_audience_in_an_event():
    event = {"event": "publish", "id": "a"}
    assert with_flags_applied(event | {"audience": "only_paid"}) == event | {"contexts": ["paid"]}
    assert with_flags_applied(event | {"audience": ["new", "old"]}) == event | {"audience (unknown)": True}


@pytest.mark.parametrize("given", ["export", "export/posts.csv", "export.zip"])
def test_a_substack_export(tmp_path, given):
    rows = [
        "post_id,post_date,is_published,email_sent_at,type,audience,title,subtitle",
        "71.fees,2024-03-02T09:00:00.000Z,true,,newsletter,everyone,Fees,They rise",
        "72.books,2024-03-03T09:00:00.000Z,true,,newsletter,only_paid,Books,",
        "73.thanks,2024-03-04T09:00:00.000Z,true,,newsletter,founding,Thanks,",
        "74.offer,2024-03-05T09:00:00.000Z,true,,newsletter,only_free,Offer,",
        "75.soon,,false,,newsletter,everyone,Soon,",
        "76.later,,,,newsletter,everyone,Later,",
        "../secret,2024-03-05T09:00:00.000Z,true,,newsletter,everyone,Odd,",
    ]
    files = {
        "export/email_list.csv": "email,active_subscription\nann@example.org,true",
        "export/posts.csv": "\n".join(rows),
        "export/posts/71.fees.html": "<p>By a tenth</p>",
        "export/secret.html": "Not a post",
    }
    path = write(tmp_path, files) / given
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
    events, notes = read(path)
    assert [events[0][name] for name in ("url", "html", "summary")] == [
        "/p/fees",
        "<p>By a tenth</p>",
        "They rise",
    ]
    assert [event.get("contexts") for event in events[:4]] == [None, ["paid"], ["paid"], ["members"]]
    assert [event["event"] for event in events[4:]] == ["unpublish", "unpublish", "publish"]
    assert "html" not in events[6] and "3 (72.books, 73.thanks, 74.offer)" in notes
