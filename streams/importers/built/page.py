"""One page, as far as it can be read without the rest of the site."""

import re
from urllib.parse import urlsplit

from recsys_core.catalogue.features import digest
from streams.importers.built.article import Article
from streams.importers.built.declared import Declared
from streams.importers.built.files import Element
from streams.importers.built.list_pages import Outline

_ERROR_PAGE = re.compile(
    r"(?:.*/)?404\.html?|(?:[a-z]{2}(?:-\w+)?/)?404/index\.html?|(?:40[013]|410|50[023x])(?:/index)?\.html?"
)
_TOOL = re.compile(r"(?:.*/)?(?:_(?:modules|static|not-found)/.*|search(?:/index)?\.html?)")
_LIST_FOLDER = re.compile(r"(?:^|/)(?:tags?|categor(?:y|ies)|authors?|archives?|page/\d+)/")
_LITTLE_TEXT = 400


def reason_against(name: str, declared: Declared) -> str | None:
    """Why it need not be read."""
    if declared.redirects:
        return "redirect"
    if _ERROR_PAGE.fullmatch(name) and ("/" not in name or not declared.date):
        return "are error pages"
    return "are marked noindex" if declared.is_unindexed else None


class Page:
    def __init__(self, name: str, document: Element, declared: Declared) -> None:
        is_locked = any(field.get("type") == "password" for field in document.iter("input"))
        article, fields = Article(document, [declared.title, declared.window_title]), declared.fields()
        self._reading = reading = article.read()
        self.declared, self.heading, is_short = declared, reading.heading, len(reading.text) < _LITTLE_TEXT
        self.fields = fields | {
            "text": reading.text,
            "links": reading.links,
            "published_at": fields["published_at"] or reading.date,
            "labels": fields["labels"] or reading.tags,
        }
        self.outline = Outline(
            article.blocks,
            fields["summary"] or "",
            has_main=article.has_main,
            is_dated=bool(declared.date),
            in_a_list_folder=bool(_LIST_FOLDER.search(name)),
            looks_outward=_lead_elsewhere(reading.links, declared.canonical),
        )
        is_a_tool = _TOOL.fullmatch(name) and (is_short or "_" in name) and not declared.date
        is_bare = not (declared.title or declared.window_title or self.heading) and is_short
        is_empty = not (reading.paragraphs if name == "index.html" else reading.text) and not declared.date
        self.has_article = not (is_a_tool or is_bare or is_empty or (is_locked and is_short))

    def digest(self) -> str:
        """Of its paragraphs, since a theme's short lines and links change with other pages and the clock."""
        title = self.heading or self.declared.title or self.declared.window_title
        return digest((title, self._reading.paragraphs or self._reading.text)).hex()


def _lead_elsewhere(links: tuple[str, ...], own: str) -> bool:
    """Whether most go to other sites."""
    try:
        hosts = [urlsplit(link).netloc for link in links]
        return 2 * sum(host not in ("", urlsplit(own).netloc) for host in hosts) > len(hosts)
    except ValueError:
        return False
