import gzip
import json
import time
from io import BufferedReader, BytesIO, TextIOWrapper
from pathlib import Path

import pytest

from schemas import limits
from schemas.errors import TooLargeError, UsageError
from streams.importers.files import EventFile
from streams.importers.json_events import split_events

EVENTS = [{"id": 'a"]}{[\\', "text": "x\u2028y\x85z", "more": [{"n": 1}, {"n": [2]}]}, {"id": "é"}, {}]
LINES = [json.dumps(event, ensure_ascii=False) for event in EVENTS]
FORMS = {
    "lines": "\n".join(LINES),
    "Windows": "\ufeff" + "\r\n".join(LINES) + "\r\n",
    "carriage returns": "\r".join(LINES),
    "blank lines": "\n \n" + "\n\n".join(LINES) + "\n\n",
    "array": json.dumps(EVENTS),
    "indented array": json.dumps(EVENTS, indent=2),
    "array without indents": json.dumps(EVENTS, indent=0),
    "array of lines": "[\n" + ",\n".join(LINES) + ",\n]\n",
    "indented objects": "\n".join(json.dumps(event, indent="\t") for event in EVENTS),
    "lines with commas": ",\n".join(LINES),
}


def split(content):
    return [
        (e.origin, e.raw)
        for e in split_events(BytesIO(content.encode() if isinstance(content, str) else content), "f")
    ]


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_events(form):
    assert [json.loads(raw) for _, raw in split(FORMS[form])] == EVENTS


def test_lines_are_counted_as_an_editor_does():
    assert [origin for origin, _ in split(FORMS["blank lines"])] == ["f:3", "f:5", "f:7"]
    assert [origin for origin, _ in split('\n[{}, 5,\n {\n},\n"x"]')] == [
        "f:2 (event 1)",
        "f:2 (event 2)",
        "f:3 (event 3)",
        "f:5 (event 4)",
    ]


@pytest.mark.parametrize(
    "bad",
    [b'{"id": "cut', b'{"id": 1,', b'{"id":', b'{"a": [', b"{", b"[", b"[1, 2]", b"null", b'{"id": "\xe9"}'],
)
@pytest.mark.parametrize("place", [0, 1])
def test_a_bad_line_takes_no_other_with_it(bad, place):
    good = [b'{"id": 1}', b'{"id": 2}']
    found = [raw for _, raw in split(b"\n".join([*good[:place], bad, *good[place:]]))]
    assert [raw for raw in found if raw in good] == good


def test_a_remark_above_an_array_is_the_only_bad_line():
    assert [json.loads(raw) for _, raw in split("// my export\n" + FORMS["indented array"])[1:]] == EVENTS


@pytest.mark.parametrize("first", ["null", '"x"', "5", "[]"])
def test_a_bad_first_element_takes_no_other_with_it(first):
    assert [raw.decode() for _, raw in split(f"[{first}, {{}},\n{{}}]")] == [first, "{}", "{}"]


def test_an_event_from_a_pipe_has_the_time_at_which_it_came(monkeypatch):
    monkeypatch.setattr("sys.stdin", TextIOWrapper(BufferedReader(BytesIO(b"{}"))))
    pipe, later = EventFile(Path("-")), time.time()
    assert next(iter(pipe)).file_time >= later


def test_a_broken_element_of_an_array_takes_no_other_with_it():
    found = split('[\n  {"id": 1,\n  {"id": 2},\n  {"id": 3,},\n  {"id": 4')
    assert [raw for _, raw in found] == [b'{"id": 1,', b'{"id": 2}', b'{"id": 3,}', b'{"id": 4']


def test_an_oversized_line_is_one_event_and_is_not_held_whole():
    found = split("{}\n" + "x" * (3 * limits.EVENT_BYTES) + "\n{}")
    assert [(origin, len(raw)) for origin, raw in found] == [
        ("f:1", 2),
        ("f:2", limits.EVENT_BYTES + 1),
        ("f:3", 2),
    ]


def test_an_array_past_its_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_CHARS", 100)
    with pytest.raises(TooLargeError, match="one event per line"):
        split(json.dumps([{}] * 100, indent=1))


def test_compressed_files_whole_and_cut_short(tmp_path):
    path, packed = tmp_path / "events.jsonl.gz", gzip.compress(FORMS["lines"].encode())
    path.write_bytes(packed)
    assert [(json.loads(e.raw), e.file_time) for e in EventFile(path)] == [
        (e, path.stat().st_mtime) for e in EVENTS
    ]
    path.write_bytes(packed[:-12])
    with pytest.raises(UsageError, match="cannot be read to its end"):
        list(EventFile(path))
