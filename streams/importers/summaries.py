"""A summary as plain text. Unlike a body it is shown, so its links and asides stay."""

import re

from markdown_it import MarkdownIt

from schemas.markup import plain_text
from streams.importers.prose import without_sure_shortcodes, without_templates

_MARKDOWN = MarkdownIt("commonmark").enable("strikethrough")
_MARKDOWN_WITHOUT_HTML = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
# Not every `<`: `x<y` and `the <details> element` are text.
_SURE_HTML = re.compile(r"</[a-z]\w*>|<(?:br|p|img)[\s/>]|<!--|&#?\w+;", re.IGNORECASE)


def from_html(html: str) -> str | None:
    try:
        return plain_text(without_sure_shortcodes(html))
    except ValueError:  # past the limits of markup, which is no reason to lose the post
        return None


def from_text(text: object) -> str | None:
    """For a field that should be plain, and that some sites fill with HTML."""
    if not isinstance(text, str):
        return None
    return from_html(text) if _SURE_HTML.search(text) else " ".join(text.split()) or None


def from_markdown(text: str) -> str | None:
    text = without_templates(text).strip()
    parser = _MARKDOWN if _SURE_HTML.search(text) else _MARKDOWN_WITHOUT_HTML
    # One line is a sentence, even if it starts like a list: `1. Mai ist Feiertag`.
    return from_html(parser.render(text) if "\n" in text else parser.renderInline(text))
