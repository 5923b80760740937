"""A built site as events. An item's id is the path of its url."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import some_of
from streams.importers.built.declared import Declared
from streams.importers.built.files import Element, folders_in, pages_in, parsed, read_page
from streams.importers.built.list_pages import ListPages
from streams.importers.built.page import Page, reason_against
from streams.importers.built.titles import entitle
from streams.importers.built.urls import Urls, site_path
from streams.importers.posts import enveloped, post_event, refused
from streams.importers.static.folder_walk import as_text
from streams.importers.tables.substack import substack_table

_SITE_DEFAULTS = ("summary", "image")
_LEAST_FOR_A_DEFAULT = 3  # pages
_FRONT_MATTER = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:---|\+\+\+)[ \t]*\r?\n")


class BuiltSite:
    def __init__(self, path: Path) -> None:
        self.name, self.prefix, self.notes = str(path), "", set[str]()
        self._root, self._source = path, f"site:{path.resolve().name}"
        self.files = {as_text(file.relative_to(path).as_posix()): file for file in pages_in(path)}
        folders = (folder for folder, _ in folders_in(path))
        self.written = max(place.stat().st_mtime for place in (*folders, *self.files.values()))
        self.size, self.bytes_read = sum(file.stat().st_size for file in self.files.values()), 0

    def __iter__(self) -> Iterator[Envelope]:
        return iter(self._envelopes)

    def urls(self, canonicals: dict[str, str]) -> Urls:
        return Urls(dict.fromkeys(self.files, "") | canonicals, site_path(self._root, self._documents()))

    def _documents(self) -> Iterator[Element]:
        for file in self.files.values():
            with suppress(OSError, ValueError):
                yield parsed(read_page(file))

    @cached_property
    def _envelopes(self) -> list[Envelope]:
        """All at once, since it takes the whole site to tell a page's url, and whether it lists others."""
        pages, faults, canonicals = dict[str, Page](), dict[str, object](), dict[str, str]()
        left_out = defaultdict[str, list[str]](list)
        for name, file in self.files.items():
            try:
                self.bytes_read += len(content := read_page(file))
            except (OSError, ValueError) as error:
                faults[name] = getattr(error, "strerror", error)
                continue
            declared = Declared(document := parsed(content))
            canonicals[name] = declared.canonical
            if reason := _why_not_built(file, content) or reason_against(name, declared):
                left_out[reason].append(name)
            else:
                pages[name] = Page(name, document, declared)
        urls = self.urls(canonicals)
        entitle(pages.values())
        lists, articles = ListPages([page.outline for page in pages.values()]), dict[str, Page]()
        for name, page in pages.items():
            original = pages.get(urls.places[name].original or "")
            if page.outline in lists:
                left_out["only list others"].append(name)
            elif not page.has_article:
                left_out["have no article"].append(name)
            elif original and original.outline.title == page.outline.title:
                left_out["are copies"].append(name)
            else:
                articles[name] = page
        if articles and not urls.are_known:
            self.notes.add(f"No page in {self.name} tells the site's address, so urls start at that folder.")
        for reason, names in left_out.items():
            self.notes.add(f"Left out, as they {reason}: {some_of(names)}.")
        return [
            *(
                refused(urls.places[name].id, self._origin(name), faults[name], self._source)
                for name in faults
            ),
            *self._published(articles, urls),
        ]

    def _published(self, articles: dict[str, Page], urls: Urls) -> Iterator[Envelope]:
        groups, defaults = _groups(articles, urls), _site_defaults(articles)
        for name, page in articles.items():
            place, title = urls.places[name], page.outline.title
            fields = {key: value for key, value in page.fields.items() if value != defaults.get(key)}
            fields |= {"title": title, "url": place.url, "group": groups.get(name)}
            fields["page_digest"] = page.digest()
            event = post_event(place.id, "public" if page.declared.is_free else "members", fields)
            yield enveloped(event, self._origin(name), self._source, self.files[name].stat().st_mtime)

    def _origin(self, name: str) -> str:
        return as_text(os.path.relpath(self.files[name]))


def _why_not_built(file: Path, content: bytes) -> str | None:
    """Such a file may be a draft, and its HTML does not say so."""
    if _FRONT_MATTER.match(content):
        return "have front matter, and so are not built yet"
    folder = Path(os.path.abspath(file)).parent  # noqa: PTH100, since resolve is slow for each page
    if folder.name == "posts" and substack_table(folder.parent):
        return "belong to a Substack export (import the folder that has posts.csv)"
    return None


def _site_defaults(articles: dict[str, Page]) -> dict[str, object]:
    """What most pages say alike is the site's, and says nothing of the article."""
    counts = Counter((key, page.fields[key]) for page in articles.values() for key in _SITE_DEFAULTS)
    least = max(_LEAST_FOR_A_DEFAULT, (len(articles) + 1) / 2)
    return {key: value for (key, value), count in counts.items() if count >= least}


def _groups(articles: dict[str, Page], urls: Urls) -> dict[str, str]:
    """Pages must name each other, since some themes give every page the front pages as its translations."""
    named = {
        name: {urls.file_at(url, urls.places[name].url) or "" for url in page.declared.translations}
        for name, page in articles.items()
    }
    mutual = {
        name: {name, *(o for o in others if name in named.get(o, ()))} for name, others in named.items()
    }
    return {name: min(urls.places[one].id for one in all) for name, all in mutual.items() if len(all) > 1}
