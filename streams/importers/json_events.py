"""Splits JSON Lines, JSON arrays and indented JSON into events, without judging them."""

import re
from collections.abc import Iterator
from io import TextIOWrapper
from typing import IO, TextIO

from recsys_core.catalogue.incoming import Envelope
from schemas import limits
from schemas.errors import TooLargeError

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
# Between events: the start of one, a bracket of the array, or some other value.
_BETWEEN = re.compile(rf"[\[\]{{]|{_STRING}|[^\s,\[\]{{\"][^\n,\[\]{{]*")
# Within an event: what changes the depth, and the strings that may hide it.
_WITHIN = re.compile(rf"{_STRING}|\n[ \t]*+(?=\{{)|[\[\]{{}}]")


def split_events(source: IO[bytes], name: str) -> Iterator[Envelope]:
    # Bytes that are not UTF-8 come through unchanged, so that only their own event is rejected.
    text = TextIOWrapper(source, "utf-8-sig", "surrogateescape")
    try:
        for place, event in _split(text, name):
            yield Envelope(event.encode("utf-8", "surrogateescape"), f"{name}:{place}")
    finally:
        text.detach()


def _split(text: TextIO, name: str) -> Iterator[tuple[str, str]]:
    number, first = 0, True
    while line := text.readline(limits.EVENT_BYTES + 1):
        number += 1
        if line.isspace():
            continue
        if first and _starts_document(line):
            document = line + text.read(limits.DOCUMENT_CHARS + 1 - len(line))
            if len(document) > limits.DOCUMENT_CHARS:
                raise TooLargeError(
                    f"{name}: a JSON array may have {limits.DOCUMENT_CHARS // limits.MIB} MiB; "
                    "write one event per line, which has no limit"
                )
            yield from _split_document(document, number)
            return
        first = first and not line.lstrip().startswith(("{", "["))
        yield str(number), line.rstrip("\n")
        while not _is_whole(line):  # the part that was read is enough to reject it
            line = text.readline(limits.EVENT_BYTES + 1)


def _starts_document(line: str) -> bool:
    text = line.strip()
    return text.startswith("[") or (text.startswith("{") and not text.endswith("}") and _is_whole(line))


def _is_whole(line: str) -> bool:
    return len(line) <= limits.EVENT_BYTES or line.endswith("\n")


def _split_document(text: str, line: int) -> Iterator[tuple[str, str]]:
    position = counted = count = 0
    in_array = False
    while token := _BETWEEN.search(text, position):
        start, position = token.span()
        if token[0] == "]" or (token[0] == "[" and not in_array):
            in_array = token[0] == "["
            continue
        if token[0] in ("{", "["):
            position = _end_of_value(text, start)
        line += text.count("\n", counted, start)
        counted, count = start, count + 1
        yield f"{line} (event {count})", text[start:position]


def _end_of_value(text: str, start: int) -> int:
    """Where its brackets balance or, if it was cut short, where the next event starts a line."""
    before = text[max(0, start - 80) : start].rpartition("\n")[2]
    indent, depth = len(before) - len(before.lstrip()), 0
    # Written one token to a line but not indented, an event's inner objects start lines too.
    flat = text.startswith("{\n" + " " * indent + '"', start)
    for token in _WITHIN.finditer(text, start):
        mark = token[0][0]
        depth += (mark in "{[") - (mark in "}]")
        if not depth:
            return token.end()
        if mark == "\n" and len(token[0]) - 1 <= indent and not flat:
            return token.start()
    return len(text)
