"""A folder of Markdown. An item's id is its file's path."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import UsageError, some_of
from streams.importers.built.files import is_page
from streams.importers.posts import enveloped, post_event, refused
from streams.importers.static.folder_walk import Walk, as_text, from_root, is_markdown
from streams.importers.static.front_matter import Fields, text_in
from streams.importers.static.generator import NOT_MARKDOWN, Generator, Page, link, path_url
from streams.importers.static.page_fields import image_of, item_fields, names_under, page_at, page_standing
from streams.importers.static.sites import generator_of
from streams.importers.static.source_links import SourceLinks

_OTHER_MARKUP = (".rst", ".adoc", ".asciidoc", ".org", ".textile", ".rmd", ".qmd", ".ipynb")


class MarkdownFolder:
    """It may also be a part of a site, or one file. With `path_urls`, a/b.md is at /a/b/."""

    def __init__(self, path: Path, path_urls: bool = False, why_sources: str = "") -> None:
        self.name, self.notes, self._why_sources = str(path), set[str](), as_text(why_sources)
        self._generator, self._start = generator, start = generator_of(path.absolute().resolve())
        self._is_plain = type(generator) is Generator
        if path_urls and not self._is_plain:
            raise UsageError(f"{path} is in a {type(generator).__name__} site, so --path-urls does not fit")
        self._url = path_url if path_urls else generator.url
        self._authors = generator.known_authors()
        self.source = f"folder:{generator.root.name}"
        part = "" if start == generator.root else self._id(from_root(generator, start))
        self.prefix = f"{part}/" if part and start.is_dir() else part
        others = generator.other_places()
        within = [place for place in others if self._id(from_root(generator, place)).startswith(self.prefix)]
        self._walk = Walk(generator, [start, *within], _fail)
        self.written = self._walk.changed
        self._links = SourceLinks(generator, self._all_files, self._link_to)
        self.size, self.bytes_read = sum(map(self._size, self._walk.files)), 0

    def __iter__(self) -> Iterator[Envelope]:
        self.bytes_read, told = 0, self._left_out_unread()
        no_url = f"No url, as {self._generator.why_no_url}"
        for path in self._walk.files:
            self.bytes_read += self._size(path)
            file, id = self._generator.root / path, self._id(path)
            origin = as_text(os.path.relpath(file))
            try:
                own, body = self._generator.read(path)
                written = file.stat().st_mtime
                if reason := self._generator.why_left_out(path, own is not None):
                    told[f"Left out, as they {reason}"].append(id)
                    continue
                if reason := self._generator.why_hidden(path):
                    event = post_event(id, "hidden", {})
                else:
                    event = self._event(page_at(self._generator, path, own), body)
                if event["event"] == "unpublish":
                    told[f"Not shown, as they {reason or 'are drafts or private'}"].append(id)
                    # A draft that was copied over a page may keep an older time, and must still hide it.
                    written = written if reason else max(written, file.stat().st_ctime)
                elif reason := self._generator.why_unlisted(path):
                    told[f"Left out, as they {reason}"].append(id)
                    continue
                elif "url" not in event:
                    told[no_url].append(id)
                yield enveloped(event, origin, self.source, written)
            except (ValueError, OSError) as error:
                yield refused(id, origin, error, self.source)
        for words, ids in told.items():
            advice = f" Urls from earlier imports stay. {self._generator.advice}" * (words == no_url)
            self.notes.add(f"{words}: {some_of(sorted(ids))}.{advice}")

    def may_have(self, id: str) -> bool:
        return self._generator.may_have(id)

    def draft_fields(self) -> dict[str, Any]:
        """Of this one file, whether it is published or not. Raises ValueError."""
        path = from_root(self._generator, self._start)
        own, body = self._generator.read(path)
        return {
            "title": text_in(own or {}, "title"),
            "labels": names_under(self._generator, own or {}, "tags", "tag"),
            "categories": names_under(self._generator, own or {}, "categories", "category"),
            "html": self._links.html_of(body, path),
            "url": (page := self._page(path)) and self._url(page),
        }

    def _event(self, page: Page, body: str) -> dict[str, Any]:
        if (standing := page_standing(page)) == "hidden":
            return post_event(self._id(page.path), standing, {})
        url, image = self._url(page), image_of(self._generator, page)
        fields = item_fields(self._generator, page, self._links.html_of(body, page.path), self._authors)
        fields |= {"url": url, "image": image, "keep_fields": None if url else ["url"]}
        return post_event(self._id(page.path), standing, fields)

    def _left_out_unread(self) -> defaultdict[str, list[str]]:
        told, generator = defaultdict[str, list[str]](list), self._generator
        unread = {id: why for id, why in generator.unread_pages().items() if id.startswith(self.prefix)}
        for path in self._walk.others:
            if path.suffix.lower() in _OTHER_MARKUP or ("_posts" in path.parts and path.suffix == ".html"):
                unread.setdefault(self._id(path), NOT_MARKDOWN)
            elif is_page(path.name):
                reason = f"are HTML, and the folder is read as sources, since {self._why_sources}"
                unread.setdefault(self._id(path), reason)
        for folder in self._walk.skipped:
            is_expected = folder.name[0] == "." or folder.name in ("node_modules", "_site", "_includes")
            if not is_expected and any(
                is_markdown(file.name) for file in (generator.root / folder).rglob("*")
            ):
                is_link = (generator.root / folder).is_symlink()
                unread[f"{self._id(folder)}/"] = "are links to folders" if is_link else "are not built"
        for id, reason in unread.items():
            told[f"Left out, as they {reason}"].append(as_text(id))
        return told

    def _id(self, path: PurePosixPath) -> str:
        return as_text(self._generator.id_of(path))

    def _size(self, path: PurePosixPath) -> int:
        return (self._generator.root / path).lstat().st_size

    def _all_files(self) -> list[PurePosixPath]:
        """A part of a site also links to the rest of it. But above a lone file there may be anything."""
        if self._is_plain or not self.prefix:
            return self._walk.files
        return Walk(self._generator, [self._generator.root, *self._generator.other_places()]).files

    def _link_to(self, path: PurePosixPath) -> str | None:
        """A page with no url is found by its id."""
        page = self._page(path)
        return (self._url(page) or link(self._id(path))) if page else None

    def _page(self, path: PurePosixPath) -> Page | None:
        """Of a link's target. If that is damaged, its own import says so."""
        try:
            own: Fields | None = self._generator.read(path)[0]
            is_kept = not self._generator.why_left_out(path, own is not None)
            return page_at(self._generator, path, own) if is_kept else None
        except (ValueError, OSError, UsageError):
            return None


def _fail(error: OSError) -> None:
    raise UsageError(f"{error.filename}: {error.strerror}")
