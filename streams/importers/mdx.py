"""Taking the JavaScript out of MDX. What a component encloses stays, and so does code that is shown."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"[ \t>]*+(`{3,}+(?=[^`]*$)|~{3,}+)[ \t]*+(\S*)")
_STATEMENT = re.compile(
    r"""import\s++(?:["'{*]|[\w$]++\s*+(?:,\s*+[{*]|from\s++["']))"""
    r"|export\s++(?:[{*]|(?:const|let|var)\s++[\w${\[]|default\s|(?:async\s++)?function\b|class\s++[A-Z])"
)
_MARK = re.compile(r"\\.|`[^`\n]*+`|\{/\*(?:[^*{]|\*(?!/)|\{(?!/\*))*+\*/\s*+\}|[{}]")
_COMPONENT = re.compile(r"""(`[^`\n]*+`)|</?(?:[A-Z][\w.]*+(?:[^<>"']|"[^"<]*+"|'[^'<]*+')*+)?>""")


def without_javascript(text: str, is_mdx: bool) -> str:
    """Docusaurus reads `.md` as MDX too, which its imports or comments give away."""
    blocks = list(_blocks(text))
    if not is_mdx and not any(
        kind == "script" or (kind == "prose" and "{/*" in part) for kind, part in blocks
    ):
        return text
    return "".join(_prose(part) if kind == "prose" else part for kind, part in blocks if kind != "script")


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each is prose, code or script. A script ends at the first empty line outside its brackets."""
    kind, lines, fence, depth = "prose", list[str](), "", 0
    for line in text.splitlines(keepends=True):
        found = _FENCE.match(line)
        may_start = not lines or not lines[-1].strip()
        if kind == "prose" and (found or (may_start and _STATEMENT.match(line))):
            yield kind, "".join(lines)
            fence, depth = found[1] if found else "", 0
            kind, lines = "code" if found and found[2] != "mdx-code-block" else "script", []
        lines.append(line)
        if fence:
            ends = len(lines) > 1 and bool(found and found[1].startswith(fence) and not found[2])
        else:
            depth += sum(map(line.count, "{([")) - sum(map(line.count, "})]"))
            ends = kind == "script" and depth <= 0 and not line.strip()
        if ends:
            yield kind, "".join(lines)
            kind, lines, fence = "prose", [], ""
    yield kind if fence else "prose" if depth > 0 else kind, "".join(lines)


def _prose(text: str) -> str:
    """An expression is from a brace to its partner. One with no partner is text."""
    opened, spans = list[int](), list[tuple[int, int]]()
    for mark in _MARK.finditer(text):
        if mark[0] == "{":
            opened.append(mark.start())
        elif mark[0][0] == "{" or (mark[0] == "}" and opened):
            start = opened.pop() if mark[0] == "}" else mark.start()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, mark.end()))
    pieces, end = [], 0
    for start, stop in spans:
        pieces += [text[end:start], '""' if text[start - 1 : start] == "=" else ""]  # a tag must stay whole
        end = stop
    bare = _COMPONENT.sub(lambda found: found[1] or " ", "".join(pieces) + text[end:])
    return re.sub(r"(?m)^[ \t]+", "", bare)  # in MDX, what is indented is no code
