"""Taking out what is for a program to read, so that it does not become keywords."""

import re

from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_LIQUID_COMMENT = re.compile(r"\{%-?\s*(end)?comment\s*-?%\}")
# Hugo's shortcodes, Liquid's tags, and the attributes of kramdown and Goldmark.
_TEMPLATE = re.compile(
    r"\{\{(?:[^{}]|\{(?!\{)|\}(?!\}))*+\}\}|\{%(?:[^%]|%(?!\})(?<!\{%))*+%\}|\{[:#.][^{}\n]*+\}"
)
# The lines that open and close a box in Docusaurus, Starlight, VitePress and MkDocs. Its title stays.
_ADMONITION = re.compile(r"^[ \t]*+(?::{3,}+ ?[\w-]*+|(?:!!!|\?\?\?\+?) [\w-]++)", re.MULTILINE)
_SHORTCODE = re.compile(r"\[(/?)([A-Za-z][\w-]*+)([^\[\]]*+)\]")
_CORE_SHORTCODES = {"audio", "caption", "embed", "gallery", "playlist", "video", "youtube", "toc", "more"}
# It ends at typographic quotes and at the punctuation of Chinese and Japanese, which have no spaces.
_BARE_LINK = re.compile(
    r"(?<![!-'*-=?-\\^-~])https?://(?:(?!&nbsp;)[^\s<\[\"'\u2018-\u201f\u3000-\u30ff\uff00-\uffef])++"
)
_CODE = re.compile(r"(?=</?(?:code|pre|textarea)\b)")


def markdown_as_html(text: str) -> str:
    html: str = _MARKDOWN.render(_ADMONITION.sub("", without_templates(text)))
    return _with_empty_anchors(html)


def without_templates(text: str) -> str:
    pieces = _LIQUID_COMMENT.split(text)  # text, and between them "end" or None
    kept = [pieces[0], *(piece for end, piece in zip(pieces[1::2], pieces[2::2], strict=True) if end)]
    return _TEMPLATE.sub("", "".join(kept))


def without_shortcodes(html: str) -> str:
    """WordPress's. What they enclose stays, and so does an aside in brackets [like this]."""
    return _with_empty_anchors(_without_shortcodes(html, lone_words=True))


def text_without_shortcodes(text: str) -> str:
    return _BARE_LINK.sub(" ", _without_shortcodes(text, lone_words=True))


def without_sure_shortcodes(html: str) -> str:
    """For text that is shown, where [sic] must stay."""
    return _without_shortcodes(html, lone_words=False)


def _with_empty_anchors(html: str) -> str:
    """A bare url gives no words, and outside code it is a link."""

    def anchor(found: re.Match[str]) -> str:
        url = found[0].partition(">")[0]
        url = url.rstrip(".,;:!?" if "(" in url else ".,;:!?)")
        return f" <a href={url} ></a> "  # without quotes, since it may stand within an attribute

    return "".join(
        _BARE_LINK.sub(" " if piece.startswith(("<code", "<pre", "<textarea")) else anchor, piece)
        for piece in _CODE.split(html)
    )


def _without_shortcodes(html: str, lone_words: bool) -> str:
    closed = {name for slash, name, _ in _SHORTCODE.findall(html) if slash} | _CORE_SHORTCODES

    def replacement(found: re.Match[str]) -> str:
        _, name, rest = found.groups()
        is_lone_word = name.islower() and not rest.strip(" /")
        is_code = name in closed or "=" in rest or "_" in name or (lone_words and is_lone_word)
        return " " if is_code else found[0]

    return _SHORTCODE.sub(replacement, html)
