import json
from datetime import datetime

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas import limits
from schemas.events import Publish
from schemas.flags import flag_name
from schemas.json_schema import FOLDER, schema_files
from schemas.parsing import BadEventError, parse_event
from tests.support.events import as_bytes, did, edit, profile, publish, unpublish


def parsed(**fields):
    return parse_event(as_bytes({"event": "publish", "id": "a", **fields}))


@pytest.mark.parametrize(
    "written",
    [
        "2024-05-01T12:00:00Z",
        "2024-05-01t12:00:00z",
        "2024-05-01 14:00:00+02:00",
        "2024-05-01T12:00:00.000000000Z",
        " 1714564800 ",
        1714564800,
        1714564800000,
        1714564800.0,
    ],
)
def test_ways_to_write_one_time(written):
    assert parsed(at=written).at == 1714564800


@pytest.mark.parametrize("written", ["2024-05-01", "20240501", "2024-05-01 00:00"])
def test_a_time_without_a_zone_stays_local(written):
    assert parsed(at=written).at == datetime.fromisoformat("2024-05-01")


def test_milliseconds_start_at_ten_to_the_eleventh():
    assert (parsed(at=10**11 - 1).at, parsed(at=10**11).at) == (10**11 - 1, 10**8)


@pytest.mark.parametrize(
    ("written", "meant"),
    [("EN", "en"), ("pt_BR", "pt"), ("zh-CN", "zh"), ("zh-Hans-HK", "zh"), ("zh_TW", "zh-Hant"), ("", None)],
)
def test_languages(written, meant):
    assert parsed(language=written).language == meant


@pytest.mark.parametrize(
    ("written", "meant"), [(7, "7"), (7.0, "7"), ("007", "007"), (" a ", " a "), (2**70, str(2**70))]
)
def test_ids(written, meant):
    assert parsed(id=written).id == meant


def test_the_kind_of_event_ignores_case():
    assert parsed(event=" Unpublish").event == "unpublish"


def test_what_php_and_leap_seconds_produce():
    assert parsed(image=False, tags=False).changes() == {"image": None, "labels": None}
    assert parsed(at="2016-12-31T23:59:60Z").at == 1483228799


def test_synonyms_join_their_main_field():
    changes = parsed(tags="one", labels=["two", None, " ", 3], category="c", mime="Text/HTML; x=y").changes()
    assert changes == {"labels": ("two", "3", "one"), "categories": ("c",), "mime": "text/html"}


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>one</p><p>two<br>three</p>", "one two three"),
        ("un<b>break</b>able &amp; caf&eacute;", "unbreakable & café"),
        ("<style>p{}</style><script>if (a<b) go()</script><!-- note -->seen", "seen"),
        ('<meta charset="latin-1"><img alt="x" src="data:abc">naïve 1 < 2', "naïve 1 < 2"),
        ("<ul><li>left<li>open", "left open"),
        ("", "fallback"),
    ],
)
def test_html_becomes_text_and_wins(html, text):
    assert parsed(html=html, text="fallback").changes() == {"text": text}


@pytest.mark.parametrize(
    ("event", "cause"),
    [
        (b"", "no value"),
        (b"null", "a JSON object"),
        (b'{"event": "edit", "id": ', "not JSON"),
        (b'{"event": "edit", "id": "caf\xe9"}', "not UTF-8"),
        ('{"event": "edit"}'.encode("utf-16-le"), "UTF-16"),
        (publish("a", title="cut \ud83d"), "in the middle of an emoji"),
        (b"[" * 100_000, "not JSON"),
        (
            {"id": "a"},
            "event: must be one of publish, edit, unpublish, curate, search, feedback, profile",
        ),
        ({"event": "delete", "id": "a"}, "not 'delete'"),
        ({"event": "edit"}, "id: field required"),
        (did("undefined", "a"), "reader: 'undefined' is what a script sends"),
        (did("null", "a"), "reader: 'null'"),
        (did("", "a"), "reader: must have 1 to"),
        (did("r", "a", "rate"), "value: the action rate needs one from 1 to 5"),
        (did("r", "a", "rate", value=0.5), "value: "),
        (profile("r", languages=["French"]), "languages: 'French' is not a language tag"),
        ({"event": "tag", "reader": "r", "item": "a", "label": "x", "vote": 2}, "vote: "),
        (publish(""), "id: must have 1 to 1,024 bytes"),
        (publish("é" * 513), "not 1,026"),
        (publish(True), "id: must be text"),
        (publish(1e20), "id: must be text or a whole number"),
        (publish("a", "01/02/2024"), "at: '01/02/2024' is not a time"),
        (publish("a", "2024"), "at: '2024' is not a time"),
        (publish("a", expires_at=10**400), "expires_at: "),
        (publish("a", language="English"), "language: 'English' is not a language tag"),
        (publish("a", tags=[{"name": "x"}]), "tags: must be text"),
        (publish("a", embedding=[1, float("inf")]), "embedding.0.1: input should be a finite number"),
        (publish("a", embedding=[[1, 2], [3]]), "embedding: its chunks differ in length"),
        (publish("a", embedding=[1] * (limits.VECTOR_LENGTH + 1)), "at most 8192"),
        (publish("a", labels=["x"] * (limits.NAMES + 1)), "labels: has 2,001 entries; the limit is 2,000"),
        (publish("a", text="x" * (limits.TEXT_CHARS + 1)), "text: has 2,000,001 characters"),
        (publish("a", html="<div>" * 5000), "html: has tags nested more than 1,000 deep"),
        (publish("a", other="x" * limits.EVENT_BYTES), "larger than the limit of 8 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_event_names_its_field_and_cause(event, cause):
    with pytest.raises(BadEventError) as raised:
        parse_event(as_bytes(event))
    assert cause in str(raised.value)
    assert len(str(raised.value)) < 200


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.text("<>/ap!-&#;0 \0"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=6,
)


@pytest.mark.parametrize("field", [name for name in Publish.model_fields if not flag_name(name)])
@given(value=ANY_JSON)
def test_any_value_is_taken_or_refused_by_name(field, value):
    try:
        event = parsed(**{field: value})
    except BadEventError as error:
        assert str(error).startswith(field)
    else:
        changed = [name for name in event.changes() if not flag_name(name)]
        is_item_field = field not in ("event", "id", "at", "imported_from", "keep_fields", "page_digest")
        assert len(changed) + (f"{field} (wrong shape)" in (event.model_extra or ())) == is_item_field


def test_the_shown_fields_count_in_any_letter_case():
    changes = parsed(Summary="S", AUTHORS="Lee, Ann", Extra={"Key": [1]}, Group=7).changes()
    assert changes == {"summary": "S", "authors": ("Lee, Ann",), "extra": {"Key": [1]}, "group": "7"}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("summary", {"rendered": "x"}),
        ("summary", "x" * (limits.LINE_CHARS + 1)),
        ("authors", [{"name": "Ann"}]),
        ("extra", [1]),
        ("extra", {"a": "é" * 1021}),
        ("group", ""),
        ("links", {"self": "/a"}),
        ("links", [{"href": "/a"}]),
    ],
    ids=range(8),
)
def test_a_shown_field_of_the_wrong_shape_is_ignored_and_counted(field, value):
    event = parsed(title="A", **{field.title(): value})
    assert (event.changes(), list(event.model_extra)) == ({"title": "A"}, [f"{field} (wrong shape)"])


def test_the_json_schemas_are_those_of_the_models():
    assert {path: path.read_text(encoding="utf-8") for path in FOLDER.iterdir()} == schema_files()


def test_the_json_schemas_tell_good_events_from_bad():
    def valid(event):
        schema = json.loads((FOLDER / f"{event['event']}.schema.json").read_text(encoding="utf-8"))
        return jsonschema.Draft202012Validator(schema).is_valid(event)

    assert valid(publish(7, "2024-05-01", tags="x", labels=["y"], embedding=[[1, 2]], other=1))
    assert valid(edit("a", 1, title=None)) and valid(unpublish("a"))
    assert not any(
        map(valid, [{"event": "edit"}, publish(""), publish("a", labels={}), publish("a", embedding="x")])
    )
