"""A folder of Markdown. An item's id is its file's path, as the generator's templates know it."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import UsageError
from schemas.flags import flagged_dates, standing_of, unknown_statuses
from streams.importers.posts import enveloped, post_event, refused
from streams.importers.static.front_matter import Fields, lower_keys, read_page, text_in
from streams.importers.static.generator import MARKDOWN_SUFFIXES, Generator, Page
from streams.importers.static.hugo import hugo_at
from streams.importers.static.jekyll import jekyll_at
from streams.importers.static.shown_fields import shown_fields
from streams.importers.static.source_links import SourceLinks
from streams.importers.values import written_time


class MarkdownFolder:
    """It may also be a part of a site, or one file."""

    def __init__(self, path: Path) -> None:
        self.name, self.notes, place = str(path), set[str](), path.absolute().resolve()
        self._generator = generator = _generator_of(place)
        self._start = place if place.is_relative_to(generator.root) else generator.root
        self._authors = generator.known_authors()
        self._source = f"folder:{generator.root.name}"
        part = "" if self._start == generator.root else generator.id_of(self._below_root(self._start))
        self.prefix = f"{part}/" if part and self._start.is_dir() else part
        self.written = 0.0  # of the latest change, deletions included
        self._files = sorted(self._walk()) if self._start.is_dir() else [self._start]
        self._links = SourceLinks(generator, self._all_files, self._url_of)
        self.size, self.bytes_read = sum(file.lstat().st_size for file in self._files), 0

    def __iter__(self) -> Iterator[Envelope]:
        self.bytes_read = 0
        for file in self._files:
            self.bytes_read += file.lstat().st_size
            path = self._below_root(file)
            origin = os.path.relpath(file).encode(errors="replace").decode()
            try:
                if event := self._event(path, *read_page(file)):
                    # A draft that was copied over a page may keep an older time, and must still hide it.
                    stat, hides = file.stat(), event["event"] == "unpublish"
                    yield enveloped(event, origin, self._source, max(stat.st_mtime, hides * stat.st_ctime))
            except (ValueError, OSError) as error:
                yield refused(self._generator.id_of(path), origin, error, self._source)

    def draft_fields(self) -> dict[str, Any]:
        """Of this one file, whether it is published or not. Raises ValueError."""
        path, (own, body) = self._below_root(self._start), read_page(self._start)
        return {
            "title": text_in(own or {}, "title"),
            "labels": self._names(own or {}, "tags", "tag"),
            "categories": self._names(own or {}, "categories", "category"),
            "html": self._links.html_of(body, path),
            "url": self._url_of(path),
        }

    def _walk(self) -> Iterator[Path]:
        def fail(error: OSError) -> None:
            raise UsageError(f"{error.filename}: {error.strerror}")

        for folder, names in self._folders(self._start, fail):
            self.written = max(self.written, folder.stat().st_mtime)
            if folder.name == "_posts" and any(name.endswith(".html") for name in names):
                self.notes.add("Posts written in HTML were left out; only Markdown is read.")
            yield from _markdown_among(folder, names)

    def _all_files(self) -> Iterator[PurePosixPath]:
        """A part of a site also links to the rest of it."""
        if type(self._generator) is Generator:  # above a lone file there may be anything
            return map(self._below_root, self._files)
        folders = self._folders(self._generator.root)
        return (self._below_root(file) for folder in folders for file in _markdown_among(*folder))

    def _folders(
        self, start: Path, fail: Callable[[OSError], None] | None = None
    ) -> Iterator[tuple[Path, list[str]]]:
        for folder, subfolders, names in os.walk(start, onerror=fail):
            subfolders[:] = [
                name for name in subfolders if self._generator.enters(self._below_root(Path(folder, name)))
            ]
            yield Path(folder), names

    def _below_root(self, path: Path) -> PurePosixPath:
        return PurePosixPath(
            path.relative_to(self._generator.root).as_posix().encode(errors="replace").decode()
        )

    def _url_of(self, path: PurePosixPath) -> str | None:
        """Of a link's target. If that is damaged, its own import says so."""
        try:
            file = self._generator.root / path
            page = self._page(path, read_page(file)[0]) if file.is_file() else None
            return self._generator.url(page) if page else None
        except (ValueError, OSError, UsageError):
            return None

    def _page(self, path: PurePosixPath, own: Fields | None) -> Page | None:
        if not self._generator.is_page(path, own is not None):
            return None
        fields = self._generator.inherited(path) | lower_keys((own or {}).get("params")) | (own or {})
        date = written_time(text_in(fields, "date") or _released(fields))
        return Page(path, fields, date, self._names(fields, "categories", "category"))

    def _event(self, path: PurePosixPath, own: Fields | None, body: str) -> dict[str, Any] | None:
        if not (page := self._page(path, own)):
            return None
        generator, fields, released = self._generator, page.fields, _released(page.fields)
        build = lower_keys(fields.get("build") or fields.get("_build"))
        unbuilt = any(text_in(build, key).lower() in ("never", "false", "link") for key in ("render", "list"))
        dated = bool(released or text_in(fields, "date"))
        standing = "hidden" if unbuilt or generator.is_draft(path) else standing_of(fields, dated)
        heading = re.search(r"^# +(.+)", body, re.MULTILINE)
        cover = text_in(lower_keys(fields.get("cover") or fields.get("image")), "image", "path", "src")
        image = text_in(fields, "image", "featured_image", "cover") or cover
        image = image or next(iter(self._names(fields, "images")), "")
        item = {
            "title": text_in(fields, "title") or (heading[1] if heading else path.stem),
            "html": self._links.html_of(body, path) if standing != "hidden" else None,
            "url": generator.url(page),
            "image": generator.image(page, image) if image else None,
            "language": text_in(fields, "lang", "language"),
            "type": text_in(fields, "type"),
            "labels": self._names(fields, "tags", "tag") + self._names(fields, "labels"),
            "categories": page.categories,
            "collections": self._names(fields, "", "series"),
            "contexts": self._names(fields, "contexts"),
            "published_at": written_time(released) or page.date,
            "expires_at": written_time(text_in(fields, "expirydate", "unpublishdate")),
            # Not `group`, which themes use for a part of the menu.
            "group": text_in(fields, "translationkey", "translation_key") or generator.group(path),
            **shown_fields(fields, self._authors),
        }
        return post_event(generator.id_of(path), standing, item | unknown_statuses(fields))

    def _names(self, fields: Fields, plural: str, singular: str = "") -> list[str]:
        """Under the plural, one text may hold several names."""
        names: list[str] = []
        for key in (plural, singular):
            if isinstance(value := fields.get(key), list):
                names += [str(name) for name in value if not isinstance(name, list | dict)]
            elif text := text_in(fields, key):
                names += self._generator.split_names(text) if key == plural else [text]
        return names


def _markdown_among(folder: Path, names: list[str]) -> Iterator[Path]:
    return (folder / name for name in names if name.lower().endswith(MARKDOWN_SUFFIXES) and name[0] != ".")


def _released(fields: Fields) -> str:
    return text_in(fields, "publishdate", "pubdate") or next(iter(flagged_dates(fields).values()), "")


def _generator_of(place: Path) -> Generator:
    for folder in (place, *place.parents):
        found = (hugo_at(folder) or jekyll_at(folder)) if folder.is_dir() else None
        if found and (folder == place or place.is_relative_to(found.root)):
            return found
    return Generator(place if place.is_dir() else place.parent)
