"""A folder of Markdown. An item's id is its file's path, as the generator's templates know it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from recsys_core.catalogue.incoming import Envelope
from schemas.errors import UsageError
from schemas.flags import flagged_dates, standing_of, unknown_statuses
from streams.importers.posts import enveloped, post_event, refused
from streams.importers.prose import markdown_as_html
from streams.importers.static.front_matter import Fields, lower_keys, read_page, text_in
from streams.importers.static.generator import Generator, Page
from streams.importers.static.hugo import hugo_at
from streams.importers.static.jekyll import jekyll_at
from streams.importers.static.shown_fields import shown_fields
from streams.importers.values import written_time

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".mdx")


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

    def _walk(self) -> Iterator[Path]:
        def fail(error: OSError) -> None:
            raise UsageError(f"{error.filename}: {error.strerror}")

        for folder, subfolders, names in os.walk(self._start, onerror=fail):
            self.written = max(self.written, Path(folder).stat().st_mtime)
            subfolders[:] = [
                name for name in subfolders if self._generator.enters(self._below_root(Path(folder, name)))
            ]
            if Path(folder).name == "_posts" and any(name.endswith(".html") for name in names):
                self.notes.add("Posts written in HTML were left out; only Markdown is read.")
            yield from (
                Path(folder, name)
                for name in names
                if name.lower().endswith(MARKDOWN_SUFFIXES) and name[0] != "."
            )

    def _below_root(self, path: Path) -> PurePosixPath:
        return PurePosixPath(
            path.relative_to(self._generator.root).as_posix().encode(errors="replace").decode()
        )

    def _event(self, path: PurePosixPath, own: Fields | None, body: str) -> dict[str, Any] | None:
        generator = self._generator
        if not generator.is_page(path, own is not None):
            return None
        fields = generator.inherited(path) | lower_keys((own or {}).get("params")) | (own or {})
        build = lower_keys(fields.get("build") or fields.get("_build"))
        unbuilt = any(text_in(build, key).lower() in ("never", "false", "link") for key in ("render", "list"))
        released = text_in(fields, "publishdate", "pubdate") or next(iter(flagged_dates(fields).values()), "")
        dated = bool(released or text_in(fields, "date"))
        standing = "hidden" if unbuilt or generator.is_draft(path) else standing_of(fields, dated)
        categories = self._names(fields, "categories", "category")
        page = Page(path, fields, written_time(text_in(fields, "date") or released), categories)
        heading = re.search(r"^# +(.+)", body, re.MULTILINE)
        cover = text_in(lower_keys(fields.get("cover") or fields.get("image")), "image", "path", "src")
        item = {
            "title": text_in(fields, "title") or (heading[1] if heading else path.stem),
            "html": markdown_as_html(body) if standing != "hidden" else None,
            "url": generator.url(page),
            "image": text_in(fields, "image", "featured_image", "cover")
            or cover
            or next(iter(self._names(fields, "images")), None),
            "language": text_in(fields, "lang", "language"),
            "type": text_in(fields, "type"),
            "labels": self._names(fields, "tags", "tag") + self._names(fields, "labels"),
            "categories": categories,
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


def _generator_of(place: Path) -> Generator:
    for folder in (place, *place.parents):
        found = (hugo_at(folder) or jekyll_at(folder)) if folder.is_dir() else None
        if found and (folder == place or place.is_relative_to(found.root)):
            return found
    return Generator(place if place.is_dir() else place.parent)
