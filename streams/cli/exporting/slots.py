"""The `data-seealso` elements of a page, by their place in its text. A parser would change other bytes."""

import re
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple

_ATTRIBUTE = re.compile(r"""[\s/]*+([^\s/>][^\s/>=]*+)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|[^\s>]*+))?""")
_REST_OF_A_TAG = r"""(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+>"""
# Comments and the content of some elements hold no tags. One that is never closed runs to the page's end.
_TOKEN = re.compile(
    r"<!--(?:-?>|.*?--!?>|.*)"
    rf"|<(?P<raw>script|style|textarea|title|template)(?=[\s/>]).*?(?:</(?P=raw)(?=[\s/>])|\Z)"
    rf"|<(?P<closes>/?)(?P<name>[a-z][^\s/>]*+)(?P<rest>{_REST_OF_A_TAG}|.*)",
    re.DOTALL | re.IGNORECASE,
)
_MENTION = re.compile(r"data-seealso(?![\w-])", re.IGNORECASE)

Span = tuple[int, int]


class Slot(NamedTuple):
    attributes: dict[str, str]
    hidden: list[Span]  # the attribute, with the space before it
    name_end: int  # of its start tag
    lists: list[Span]  # those that it holds already
    end: int  # where its end tag starts


def slots_in(page: str) -> list[Slot]:
    """Raises ValueError."""
    mentions = [found.start() for found in _MENTION.finditer(page)]
    slots, tags = [], _tags(page)
    for tag in tags if mentions else ():
        if tag.start() > mentions[-1]:
            break
        if _is_a_slot(tag):
            slots.append(_slot(tag, tags))
    return slots


def with_lists(page: str, lists: list[tuple[Slot, str]]) -> str:
    """As in the page script, an element that never had a list stays as it is until it gets one."""
    changes: list[tuple[Span, str]] = []
    for slot, markup in lists:
        first, *others = slot.lists or [(slot.end, slot.end)]
        changes += [(first, markup), *((span, "") for span in others)]
        if markup:
            changes += [(span, "") for span in slot.hidden]
        elif slot.lists and not slot.hidden:
            changes.append(((slot.name_end, slot.name_end), " hidden"))
    pieces, done = [], 0
    for (start, end), text in sorted(changes):
        pieces += [page[done:start], text]
        done = end
    return "".join([*pieces, page[done:]])


def _tags(page: str) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(page) if token["name"])


def _attributes(tag: re.Match[str]) -> Iterator[tuple[str, str, re.Match[str]]]:
    for found in _ATTRIBUTE.finditer(tag.string, *tag.span("rest")):
        value = found[2] or ""
        yield found[1].lower(), unescape(value[1:-1] if value[:1] in ("'", '"') else value), found


def _is_a_slot(tag: re.Match[str]) -> bool:
    may_be = not tag["closes"] and _MENTION.search(tag["rest"])
    return bool(may_be) and any(name == "data-seealso" for name, _, _ in _attributes(tag))


def _is_a_list(tag: re.Match[str]) -> bool:
    return any(name == "class" and "seealso-list" in value.split() for name, value, _ in _attributes(tag))


def _slot(opening: re.Match[str], tags: Iterator[re.Match[str]]) -> Slot:
    lists, given = [], [*_attributes(opening)]
    for tag in (inside := _through_its_end(opening, tags)):
        if _is_a_slot(tag):
            raise ValueError("one data-seealso element is inside another")
        if tag["name"].lower() == "ul" and not tag["closes"] and _is_a_list(tag):
            *_, end = _through_its_end(tag, inside)
            lists.append((tag.start(), end.end()))
    # After a minifier, the next attribute may follow a quote directly, and then needs the space.
    hidden = [
        found.span() if found.string[found.end()] in "/> \t\r\n\f" else (found.start(1), found.end())
        for name, _, found in given
        if name == "hidden"
    ]
    attributes = {name: value for name, value, _ in reversed(given)}
    return Slot(attributes, hidden, opening.end("name"), lists, tag.start())


def _through_its_end(opening: re.Match[str], tags: Iterator[re.Match[str]]) -> Iterator[re.Match[str]]:
    depth, name = 1, opening["name"].lower()
    for tag in tags:
        yield tag
        if tag["name"].lower() == name and not (depth := depth + (-1 if tag["closes"] else 1)):
            return
    raise ValueError(f"a <{name}> for seealso's links has no end tag")
