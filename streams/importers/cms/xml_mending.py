"""Mending the characters that sites leave in XML. Tags are never mended, so a damaged file stays one."""

import codecs
import re
from collections.abc import Iterator
from html.entities import html5
from io import BytesIO

from schemas.errors import TooLargeError, UsageError

# Text pasted into a post brings these along, and XML forbids them.
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_NONCHARACTERS = ("\ufffe".encode(), "\uffff".encode())
# A disk or a download leaves such a run, and closing it up could join two posts into one.
_HOLE = bytes(64)
_MOST_REPAIRS = 1_000_000  # each costs time, and makes the file longer
_UTF_16 = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16", b"<\0": "utf-16-le", b"\0<": "utf-16-be"}
_ISO_2022 = re.compile(rb"\s*<\?xml[^>]*encoding=.(iso-2022-(?:jp|kr))", re.IGNORECASE)
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_SUSPECT = re.compile(
    rb"<!\[CDATA\[|<!--|<\?|<(?![A-Za-z_:/!\x80-\xff])|\]\]>|"
    rb"&(?!(?:amp|lt|gt|quot|apos);)(?:(?P<name>\w{1,32};)|#(?P<number>\d{1,8}|[xX][0-9a-fA-F]{1,8});)?"
)
_LITERAL_UNTIL = {b"<![CDATA[": b"]]>", b"<!--": b"-->", b"<?": b"?>"}
_ESCAPED = {b"<": b"&lt;", b"]]>": b"]]&gt;"}
_LOW_HALF = re.compile(rb"&#(5[67]\d{3}|[xX][dD][c-fC-F][0-9a-fA-F]{2});")


def mended(content: bytes, name: str, notes: set[str]) -> bytes:
    # In these encodings, control characters are parts of letters.
    if encoding := found[1].decode() if (found := _ISO_2022.match(content)) else _UTF_16.get(content[:2]):
        try:
            content = _DECLARATION.sub("", content.decode(encoding)).encode()
        except UnicodeDecodeError as error:
            raise UsageError(f"{name}: it is cut short or damaged: {error}") from None
    if (hole := content.rstrip(b"\0").find(_HOLE)) >= 0:
        raise UsageError(f"{name}: it is damaged: from byte {hole:,}, a part is overwritten with NUL bytes")
    size, content = len(content), content.translate(None, _CONTROLS)
    dropped = size - len(content)
    for character in _NONCHARACTERS:
        dropped += content.count(character)
        content = content.replace(character, b"")
    content = content.removeprefix(codecs.BOM_UTF8).lstrip()  # plugins print blank lines first
    result, copied, view = BytesIO(), 0, memoryview(content)
    for count, (start, end, replacement) in enumerate(_repairs(content), 1):
        if count > _MOST_REPAIRS:
            raise TooLargeError(
                f"{name}: over {_MOST_REPAIRS:,} of its characters are not escaped as XML needs"
            )
        result.write(view[copied:start])
        result.write(replacement)
        copied, dropped = end, dropped + (not replacement)
    if dropped:
        notes.add(f"{name}: left out control characters, which XML forbids: {dropped:,}.")
    if not copied:
        return content
    result.write(view[copied:])
    return result.getvalue()


def _repairs(content: bytes) -> Iterator[tuple[int, int, bytes]]:
    position = 0
    while found := _SUSPECT.search(content, position):
        start, position = found.span()
        if closing := _LITERAL_UNTIL.get(found[0]):
            if (end := content.find(closing, position)) < 0:
                return
            position = end + len(closing)
        elif found["number"]:
            code = _code(found["number"])
            # Some programs write an emoji as its two UTF-16 halves, which are no characters.
            low = _LOW_HALF.match(content, position) if 0xD800 <= code < 0xDC00 else None
            if low and 0xDC00 <= _code(low[1]) < 0xE000:
                code, position = 0x10000 + (code - 0xD800 << 10) + _code(low[1]) - 0xDC00, low.end()
            if low or not _is_character(code) or found["number"].startswith(b"X"):
                yield start, position, _reference(code)
        elif found["name"] and (text := html5.get(found["name"].decode())):
            yield start, position, b"".join(_reference(ord(character)) for character in text)
        else:
            yield start, position, _ESCAPED.get(found[0]) or b"&amp;" + found[0][1:]


def _code(number: bytes) -> int:
    return int(number) if number.isdigit() else int(number[1:], 16)


def _is_character(code: int) -> bool:
    return code in (9, 10, 13) or 32 <= code < 0xD800 or 0xE000 <= code < 0xFFFE or 0xFFFF < code < 0x110000


def _reference(code: int) -> bytes:
    if _is_character(code):
        return b"&#%d;" % code
    return b"" if code < 32 else b"&#xFFFD;"
